import subprocess
import sys


def test_submodules_load_on_first_use():
    program = """import sys, lookonce
assert lookonce.team.__name__ == "lookonce.team"
assert not any(hasattr(lookonce, name) for name in ("nothing", "no.such", "__main__"))
assert "torch" not in sys.modules
assert lookonce.models.Model"""
    subprocess.run([sys.executable, "-c", program], check=True)
