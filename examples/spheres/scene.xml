<?xml version="1.0"?>
<scene>
  <sampler type="pmj02bn"><integer name="sampleCount" value="64"/></sampler>
  <camera type="perspective">
    <integer name="width" value="640"/>
    <integer name="height" value="300"/>
    <float name="fov" value="36"/>
    <transform name="toWorld"><lookat origin="0 3 12" target="0 0.9 0" up="0 1 0"/></transform>
  </camera>

  <mesh type="obj">
    <string name="filename" value="quad.obj"/>
    <transform name="toWorld"><scale value="2"/><lookat origin="-6 7 5" target="0 1 0" up="0 1 0"/></transform>
    <light type="area"><color name="color" value="1 0.95 0.9"/><float name="intensity" value="12"/></light>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="quad.obj"/>
    <transform name="toWorld"><scale value="0.6 2.5 1"/><lookat origin="7 4 1" target="0 1 0" up="0 1 0"/></transform>
    <light type="area"><color name="color" value="0.7 0.85 1"/><float name="intensity" value="6"/></light>
  </mesh>

  <mesh type="obj">
    <string name="filename" value="backdrop.obj"/>
    <bsdf type="diffuse"><color name="albedo" value="0.5"/></bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="sphere.obj"/>
    <transform name="toWorld"><translate value="-2.3 1 0"/></transform>
    <bsdf type="kazenstandard">
      <texture type="constanttexture" id="baseColor"><color name="color" value="0.7 0.06 0.03"/></texture>
      <float name="clearcoat" value="1"/>
    </bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="sphere.obj"/>
    <transform name="toWorld"><translate value="0 1 0"/></transform>
    <bsdf type="kazenstandard">
      <texture type="constanttexture" id="baseColor"><color name="color" value="0.95 0.7 0.35"/></texture>
      <texture type="constanttexture" id="metallic"><color name="color" value="1"/></texture>
      <texture type="constanttexture" id="roughness"><color name="color" value="0.3"/></texture>
    </bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="sphere.obj"/>
    <transform name="toWorld"><translate value="2.3 1 0"/></transform>
    <bsdf type="kazenstandard">
      <texture type="constanttexture" id="baseColor"><color name="color" value="0.03 0.12 0.4"/></texture>
      <texture type="constanttexture" id="roughness"><color name="color" value="1"/></texture>
      <float name="sheen" value="1"/>
    </bsdf>
  </mesh>
</scene>
