"""Writing small 3MF files."""

import io
import zipfile

_SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPES = f"""<?xml version="1.0" encoding="UTF-8"?>
<Types xmlns="{_PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
<Default Extension="png" ContentType="image/png"/>
</Types>"""


def square(number=1, attributes="", first="", second="", more=""):
    """An object 10 units wide. `first` and `second` are attributes of its triangles."""
    return f"""<object id="{number}" {attributes}><mesh><vertices>
<vertex x="0" y="0" z="0"/><vertex x="10" y="0" z="0"/>
<vertex x="10" y="10" z="0"/><vertex x="0" y="10" z="0"/></vertices><triangles>
<triangle v1="0" v2="1" v3="2" {first}/><triangle v1="0" v2="2" v3="3" {second}/>{more}
</triangles></mesh></object>"""


def model(resources, build='<item objectid="1"/>', attributes=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<model xmlns="{_SCHEMAS}/core/2015/02" xmlns:m="{_SCHEMAS}/material/2015/02"
 xmlns:p="{_SCHEMAS}/production/2015/06" xmlns:b="{_SCHEMAS}/beamlattice/2017/02" {attributes}>
<resources>{resources}</resources><build>{build}</build></model>"""


def package(root, parts=None):
    """`parts` are further models and textures, by their names."""
    parts = parts or {}
    files = {
        "[Content_Types].xml": _TYPES,
        "_rels/.rels": _relationships(["3D/3dmodel.model"]),
        "3D/_rels/3dmodel.model.rels": _relationships(parts),
        "3D/3dmodel.model": root,
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in (files | parts).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _relationships(names):
    rows = "".join(
        f'<Relationship Target="/{name}" Id="rel{number}" Type="{_SCHEMAS}/2013/01/'
        f'{"3dtexture" if name.endswith(".png") else "3dmodel"}"/>'
        for number, name in enumerate(names)
    )
    start = '<?xml version="1.0" encoding="UTF-8"?>'
    return f'{start}<Relationships xmlns="{_PACKAGE}/relationships">{rows}</Relationships>'
