<mujoco model="torque arm">
  <!-- Three links that turn in a horizontal plane. One step of the engine is one tick. -->
  <option timestep="0.02" integrator="RK4">
    <flag contact="disable"/>
  </option>
  <default>
    <joint axis="0 0 1" damping="0.3" armature="0.02"/>
    <geom type="capsule" fromto="0 0 0 0.33 0 0" size="0.03" mass="1"/>
  </default>
  <worldbody>
    <body>
      <joint name="shoulder"/>
      <geom/>
      <body pos="0.33 0 0">
        <joint name="elbow"/>
        <geom/>
        <body pos="0.33 0 0">
          <joint name="wrist"/>
          <geom/>
          <site name="tip" pos="0.33 0 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="tau1" joint="shoulder" ctrlrange="-2 2"/>
    <motor name="tau2" joint="elbow" ctrlrange="-1 1"/>
    <motor name="tau3" joint="wrist" ctrlrange="-0.5 0.5"/>
  </actuator>
</mujoco>
