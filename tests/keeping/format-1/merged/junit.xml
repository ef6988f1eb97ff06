<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="2" failures="1" errors="0" time="0.180"><testsuite name="phizz" tests="2" failures="1" errors="0" skipped="0" time="0.180">
<testcase classname="phizz.compared" name="aarch64"><system-out>compared 100 programs</system-out></testcase>
<testcase classname="phizz.findings" name="fold: fold-identity"><failure message="fold: fold-identity">fold: fold-identity
  expected 4294967295 (0xffffffff), got 1 (0x1)
  input:  @f(1) == -1
  where:  @f in merged/fold-fold-identity-e25f43071a/reduced.ll, 2 instructions
  replay: phizz check merged/fold-fold-identity-e25f43071a/reduced.ll --target aarch64 --plant fold-subtraction-commutes --plant legalise-borrow-when-equal</failure></testcase></testsuite></testsuites>
