<mujoco model="quadrotor">
  <!-- One step of the engine is one tick. The air gives drag, which no dictionary is told of. -->
  <option timestep="0.02" integrator="implicitfast" density="1.2" viscosity="1.8e-5">
    <flag contact="disable"/>
  </option>
  <worldbody>
    <body name="frame">
      <freejoint/>
      <geom type="box" size="0.07 0.07 0.025" mass="0.6"/>
      <geom type="cylinder" size="0.08 0.01" mass="0.1" pos="0.15 0.15 0.02"/>
      <geom type="cylinder" size="0.08 0.01" mass="0.1" pos="-0.15 0.15 0.02"/>
      <geom type="cylinder" size="0.08 0.01" mass="0.1" pos="-0.15 -0.15 0.02"/>
      <geom type="cylinder" size="0.08 0.01" mass="0.1" pos="0.15 -0.15 0.02"/>
      <site name="hub"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="thrust" site="hub" gear="0 0 1 0 0 0" ctrlrange="4 16"/>
    <motor name="tau_x" site="hub" gear="0 0 0 1 0 0" ctrlrange="-0.2 0.2"/>
    <motor name="tau_y" site="hub" gear="0 0 0 0 1 0" ctrlrange="-0.2 0.2"/>
    <motor name="tau_z" site="hub" gear="0 0 0 0 0 1" ctrlrange="-0.1 0.1"/>
  </actuator>
</mujoco>
