<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.239" timestamp="2026-12-31T20:14:37.975310+00:00" hostname="ci"><testcase classname="" name="tests.test_api" time="0.000"><error message="collection failure">ImportError while importing test module '/w/tests/test_api.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/opt/lib/python3.12/importlib/__init__.py:90: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_api.py:1: in &lt;module&gt;
    import httpx
E   ModuleNotFoundError: No module named 'httpx'</error></testcase></testsuite></testsuites>