<?xml version="1.0"?>
<scene>
  <sampler type="pmj02bn"><integer name="sampleCount" value="64"/></sampler>
  <camera type="thinlens">
    <integer name="width" value="900"/>
    <integer name="height" value="420"/>
    <float name="fov" value="40"/>
    <float name="apertureRadius" value="0.12"/>
    <float name="focusDistance" value="9.5"/>
    <transform name="toWorld"><lookat origin="0 3.3 10" target="0 1.1 0" up="0 1 0"/></transform>
  </camera>

  <texture type="background" id="background">
    <texture type="constanttexture"><color name="color" value="0.1 0.09 0.08"/></texture>
  </texture>
  <mesh type="obj">
    <string name="filename" value="../spheres/quad.obj"/>
    <transform name="toWorld"><scale value="3 3.5 1"/><lookat origin="-6.5 5 5" target="0 1 0" up="0 1 0"/></transform>
    <light type="area"><color name="color" value="1 0.96 0.9"/><float name="intensity" value="3"/></light>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="../spheres/quad.obj"/>
    <transform name="toWorld"><scale value="1.6 3.5 1"/><lookat origin="7 3.5 2" target="0 1 0" up="0 1 0"/></transform>
    <light type="area"><color name="color" value="0.9 0.95 1"/><float name="intensity" value="1.6"/></light>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="../spheres/quad.obj"/>
    <transform name="toWorld"><scale value="4 2 1"/><lookat origin="1 8 1" target="0 1 0" up="0 1 0"/></transform>
    <light type="area"><color name="color" value="1 1 1"/><float name="intensity" value="1"/></light>
  </mesh>

  <mesh type="obj">
    <string name="filename" value="../spheres/backdrop.obj"/>
    <bsdf type="diffuse"><color name="albedo" value="0.3 0.27 0.24"/></bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="vase.obj"/>
    <transform name="toWorld"><translate value="-0.35 0 0"/></transform>
    <bsdf type="normalmap">
      <texture type="imagetexture">
        <string name="filename" value="hammered.png"/>
        <string name="colorspace" value="linear"/>
      </texture>
      <bsdf type="kazenstandard">
        <texture type="blend" id="baseColor">
          <texture type="constanttexture" id="input1"><color name="color" value="0.93 0.66 0.27"/></texture>
          <texture type="constanttexture" id="input2"><color name="color" value="0.42 0.13 0.05"/></texture>
          <texture type="imagetexture" id="mask">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="colorramp" id="roughness">
          <float name="min" value="0.24"/>
          <float name="max" value="0.42"/>
          <texture type="imagetexture">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="constanttexture" id="metallic"><color name="color" value="1"/></texture>
      </bsdf>
    </bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="bowl.obj"/>
    <transform name="toWorld"><scale value="0.95"/><translate value="1.75 0 0.7"/></transform>
    <bsdf type="normalmap">
      <texture type="imagetexture">
        <string name="filename" value="hammered.png"/>
        <string name="colorspace" value="linear"/>
      </texture>
      <bsdf type="kazenstandard">
        <texture type="blend" id="baseColor">
          <texture type="constanttexture" id="input1"><color name="color" value="0.93 0.66 0.27"/></texture>
          <texture type="constanttexture" id="input2"><color name="color" value="0.42 0.13 0.05"/></texture>
          <texture type="imagetexture" id="mask">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="colorramp" id="roughness">
          <float name="min" value="0.24"/>
          <float name="max" value="0.42"/>
          <texture type="imagetexture">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="constanttexture" id="metallic"><color name="color" value="1"/></texture>
      </bsdf>
    </bsdf>
  </mesh>
  <mesh type="obj">
    <string name="filename" value="vase.obj"/>
    <transform name="toWorld"><scale value="0.62"/><translate value="-2.25 0 -0.9"/></transform>
    <bsdf type="normalmap">
      <texture type="imagetexture">
        <string name="filename" value="hammered.png"/>
        <string name="colorspace" value="linear"/>
      </texture>
      <bsdf type="kazenstandard">
        <texture type="blend" id="baseColor">
          <texture type="constanttexture" id="input1"><color name="color" value="0.42 0.13 0.05"/></texture>
          <texture type="constanttexture" id="input2"><color name="color" value="0.93 0.66 0.27"/></texture>
          <texture type="imagetexture" id="mask">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="colorramp" id="roughness">
          <float name="min" value="0.24"/>
          <float name="max" value="0.42"/>
          <texture type="imagetexture">
            <string name="filename" value="inlay.png"/>
            <string name="colorspace" value="linear"/>
          </texture>
        </texture>
        <texture type="constanttexture" id="metallic"><color name="color" value="1"/></texture>
      </bsdf>
    </bsdf>
  </mesh>
</scene>
