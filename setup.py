"""The pip build: run the same CMakeLists.txt as colcon, and use the venv as the ament prefix."""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "lego_sorter"
ROOT = Path(__file__).resolve().parent
GENERATED = ("msg", "srv", "action")
SHARED = ("config", "launch", "sim")
SOURCES = (
    "CMakeLists.txt",
    "package.xml",
    "cmake",
    "pip_only",
    "scripts",
    NAME,
    *GENERATED,
    *SHARED,
)


class BuildInterfaces(build_ext):
    def run(self):
        runpy.run_path(str(ROOT / "scripts" / "check-toolchain"))
        # CMake refuses an include path inside its source tree, which is where .venv may be.
        source = Path(self.build_temp).resolve() / "source"
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir(parents=True)
        for name in SOURCES:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, source / name)
        for manifest in sorted(source.glob("pip_only/*/package.xml")):
            self.build_package(manifest.parent.name, manifest.parent)
        self.build_package(NAME, source)
        bridge = ROOT / "pip_only" / "cv_bridge"
        shutil.copytree(bridge, self.wheel_root() / bridge.name, dirs_exist_ok=True)
        if self.editable_mode:  # setuptools skips data_files in editable wheels
            self.run_command("install_data")

    def build_package(self, name, source):
        stage = Path(self.build_temp).resolve() / "stage" / name
        shutil.rmtree(stage, ignore_errors=True)
        self.run_cmake(source, stage)
        self.collect_python(name, stage / "py" / name)
        # Type support is dlopen()ed by bare name, so it must be in <venv>/lib.
        for path in sorted([*stage.glob("lib/**/*"), *stage.glob("share/**/*")]):
            place = path.relative_to(stage)
            if path.is_file() and "cmake" not in place.parts:
                self.distribution.data_files.append((str(place.parent), [str(path)]))

    def run_cmake(self, source, stage):
        # Under pip's build isolation sys.prefix is not where the build requirements are.
        underlay = Path(find_spec("rosidl_adapter").origin).parents[4]
        env = dict(os.environ, AMENT_PREFIX_PATH=str(underlay))
        options = [
            "-GNinja",
            "-Wno-dev",
            "-DBUILD_TESTING=OFF",
            "-DPYTHON_INSTALL_DIR=py",
            f"-DCMAKE_PREFIX_PATH={underlay}",
            f"-DCMAKE_INSTALL_PREFIX={stage}",
            f"-DPython3_EXECUTABLE={sys.executable}",
        ]
        # Always a fresh build tree: a CMake cache would point at a deleted build environment.
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", source, "-B", build, *options], check=True, env=env)
            subprocess.run(["cmake", "--build", build, "--target", "install"], check=True, env=env)

    def collect_python(self, name, made):
        """Put generated Python into the wheel, or beside the sources of an editable install."""
        beside_sources = self.editable_mode and name == NAME
        dest = (ROOT if beside_sources else self.wheel_root()) / name
        dest.mkdir(parents=True, exist_ok=True)
        skipped = shutil.ignore_patterns("*.c", "__pycache__")
        for kind in GENERATED:
            if (made / kind).is_dir():
                shutil.copytree(made / kind, dest / kind, ignore=skipped, dirs_exist_ok=True)
        if name != NAME:
            (dest / "__init__.py").touch()
        for module in made.glob("*.so"):
            (dest / module.name).unlink(missing_ok=True)  # a running node may have it mapped
            shutil.copy2(module, dest)

    def wheel_root(self):
        if self.editable_mode:  # an editable wheel leaves build_lib out
            return Path(self.get_finalized_command("install").install_lib)
        return Path(self.build_lib)

    def get_outputs(self):
        return []

    def get_output_mapping(self):
        return {}


setup(
    packages=find_packages(include=[f"{NAME}*"], exclude=[f"{NAME}.{kind}" for kind in GENERATED]),
    package_dir={"": "."},  # an editable install is then a plain .pth entry for the checkout
    package_data={"": ["*.j2", "static/*"]},
    ext_modules=[Extension(f"{NAME}._interfaces", [])],  # marks the wheel as platform-specific
    data_files=[(f"share/{NAME}", ["package.xml"])],  # non-empty, or install_data is skipped
    cmdclass={"build_ext": BuildInterfaces},
)
