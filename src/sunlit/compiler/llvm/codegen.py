"""From LLVM's text to machine code.

Run as a script, it does that for `workers`. So it imports nothing of Sunlit, and starts quickly.
"""

import contextlib
import pickle
import sys

import llvmlite.binding as llvm

Target = tuple[str, str, str]
"""A triple, a CPU and its features."""


def target_machine(target: Target) -> llvm.TargetMachine:
    """Level 2 only adds a second round of scheduling, which a CPU that reorders has no use for."""
    triple, cpu, features = target
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=1, jit=True)


def assemble(text: str, target: Target) -> bytes:
    """The object file for a module."""
    machine = target_machine(target)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    _optimize(module, machine)
    return bytes(machine.emit_object(module))


def _optimize(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    """LLVM's usual passes take four times as long as these, and gain next to nothing."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_aggressive_dce_pass()
    # This dissolves the structs that calls returned, on which SCCP would take quadratic time.
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.add_sccp_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_simplify_pass()
    passes.add_lcssa_pass()
    passes.add_loop_rotate_pass()
    passes.add_loop_unroll_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def _serve() -> None:
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(assemble(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
