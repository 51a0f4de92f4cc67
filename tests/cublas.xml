<?xml version="1.0" encoding="utf-8"?>
<!-- What compute-sanitizer reports inside cuBLAS's own kernels, where it splits a product of halves. -->
<ComputeSanitizerOutput>
  <record>
    <kind>Analysis</kind>
    <what>
      <source><direction>Read</direction><where><func>nvjet_.*</func></where></source>
      <destination><direction>Write</direction><where><func>nvjet_.*</func></where></destination>
    </what>
  </record>
  <record>
    <kind>Initcheck</kind>
    <what><size>4</size></what>
    <where><func>.*splitKreduce_kernel.*</func></where>
  </record>
</ComputeSanitizerOutput>
