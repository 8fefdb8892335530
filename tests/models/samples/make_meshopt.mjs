// Writes meshopt.json: streams from meshoptimizer's encoder, and what its decoder makes of them.
import { writeFileSync } from "node:fs";
import { MeshoptDecoder as Decoder, MeshoptEncoder as Encoder } from "meshoptimizer";

await Promise.all([Encoder.ready, Decoder.ready]);

let seed = 1;
const random = (stop = 1) => ((seed = (seed * 16807) % 2147483647) / 2147483647) * stop;
const list = (length, item) => Array.from({ length }, (_, index) => item(index));
const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const cases = [];

function add(name, array, stride, mode, filter = "NONE", version = 1) {
  const raw = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  const count = raw.length / stride;
  const encoded = mode === "ATTRIBUTES"
    ? Encoder.encodeVertexBufferLevel(raw, count, stride, 3, version)
    : Encoder.encodeGltfBuffer(raw, count, stride, mode);
  const decoded = new Uint8Array(raw.length);
  Decoder.decodeGltfBuffer(decoded, count, stride, encoded, mode, filter);
  cases.push({ name, mode, filter, count, stride, encoded: base64(encoded), decoded: base64(decoded) });
}

// Two blocks, with channels that suit each kind of delta and each width of group.
const mixed = Uint32Array.from(list(280, (i) => [
  (i * 70 + random(40)) | ((60000 - i * 90) << 16),
  (i & 255) | ((random() < 0.1 ? random(255) : 0) << 8) | (random(255) << 16) | (random(6) << 24),
  (random(255) << 5) | (random(3) << 29),
  i >> 3,
]).flat());
for (const version of [0, 1]) add(`version ${version}`, mixed, 16, "ATTRIBUTES", "NONE", version);
add("short blocks", Uint32Array.from(list(130 * 16, (i) => (i % 16 ? 0 : i))), 64, "ATTRIBUTES");

function units(size) {
  const rows = list(20, () => list(4, () => random(2) - 1));
  return Float32Array.from(rows.flatMap((row) => row.map((x) => x / Math.hypot(...row.slice(0, size)))));
}
for (const [stride, bits] of [[4, 8], [8, 12]]) {
  const normals = Encoder.encodeFilterOct(units(3), 20, stride, bits);
  add(`octahedral ${stride}`, normals, stride, "ATTRIBUTES", "OCTAHEDRAL");
  const colors = Encoder.encodeFilterColor(units(4).map(Math.abs), 20, stride, bits - 2);
  add(`color ${stride}`, colors, stride, "ATTRIBUTES", "COLOR");
}
add("quaternion", Encoder.encodeFilterQuat(units(4), 20, 8, 12), 8, "ATTRIBUTES", "QUATERNION");
const floats = Float32Array.from(list(60, () => (random() - 0.5) * 10 ** (random(8) - 4)));
add("exponential", Encoder.encodeFilterExp(floats, 20, 12, 15), 12, "ATTRIBUTES", "EXPONENTIAL");

const grid = list(30, (i) => i + Math.floor(i / 5)).flatMap((a) => [a, a + 1, a + 6, a + 1, a + 7, a + 6]);
const tidy = Uint32Array.from(grid);
Encoder.reorderMesh(tidy, true, false);
const corners = [...tidy, ...grid, ...list(30, () => random(60000)), ...tidy, ...list(60, () => random(12))];
const steps = list(40, (i) => (i % 2 ? i : 50000 + random(300)));
for (const [mode, indices] of [["TRIANGLES", corners], ["INDICES", steps]]) {
  add(`${mode} 2`, Uint16Array.from(indices), 2, mode);
  add(`${mode} 4`, Uint32Array.from(indices.map((x) => (x > 1000 ? x * 9000 : x))), 4, mode);
}
writeFileSync("meshopt.json", `${JSON.stringify(cases, null, 1)}\n`);
