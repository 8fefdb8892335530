"""For a child process."""


def names_composed_unvetted(path):
    from pxr import Sdf, Usd

    from sunlit.formats.usd.layers import _no_files

    root = Sdf.Layer.FindOrOpen(str(path))
    with _no_files():
        stage = Usd.Stage.Open(root)
    return [str(each.GetPath()) for each in stage.Traverse()]
