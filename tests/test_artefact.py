"""What `rnnc compile` writes: the library and its header."""

import os
import platform
import signal

import pytest
from harness import RNNC, assert_mentions, rnnc
from programs import (
    EXAMPLES,
    HOSTS,
    STREAMING,
    STRICT,
    assert_streams_like,
    exported_names,
    needed_libraries,
    run,
)

HOST = EXAMPLES / "compiled" / "host.c"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates from x86-64")


@pytest.fixture
def net(harness):
    return harness.model(*STREAMING)


def build_host(folder, text, *libraries):
    (folder / "host.c").write_text(text)
    run("cc", *STRICT, "host.c", *libraries, "-lm", "-o", "host", cwd=folder)
    return folder / "host"


def test_a_bare_cc_builds_a_host_that_streams(net):
    rnnc("compile", *net.arguments, "-o", "libnet.so", cwd=net.folder)
    (net.folder / "host.c").write_text(HOST.read_text())
    run("cc", "host.c", "./libnet.so", cwd=net.folder)
    assert_streams_like(run("./a.out", cwd=net.folder).stdout, net.twin)


def test_a_deep_model_is_small_and_needs_only_libc(harness):
    model = harness.model("stacked_lstm(8, 8, 3, True)", "f32[T,B,8]", STREAMING[2])
    weight_bytes = sum(tensor.nbytes for tensor in model.twin.state_dict().values())
    assert model.library.stat().st_size - weight_bytes <= 150_000
    assert needed_libraries(model.library) <= {"libc", "libm"}
    others = {name for name in exported_names(model.library) if not name.startswith("model_")}
    assert others == {"rnnc_descriptor"}


@pytest.mark.parametrize("name", ["libnet.so", "libnet.a", "net.o"])
def test_equal_inputs_give_identical_files(net, name):
    folders = [net.folder / "one", net.folder / "another place"]
    for folder in folders:
        folder.mkdir()
        rnnc("compile", *net.arguments, "-o", folder / name, env=os.environ | {"TMPDIR": folder})
    first, second = ({path.name: path.read_bytes() for path in f.iterdir()} for f in folders)
    assert len(first) == 2
    assert first == second


def test_models_of_every_kind_link_into_one_program(harness):
    folder, outputs = harness.folder, {"a": "liba.so", "b": "libb.a", "c": "c.o", "d": "other.a"}
    for factor, (prefix, name) in enumerate(outputs.items(), start=2):
        model = harness.model(f"lambda x: {factor} * x.sum()", "f32[N]")
        rnnc("compile", *model.arguments, "--prefix", prefix, "-o", folder / name)
    includes = "".join(f'#include "{name.split(".")[0]}.h"\n' for name in outputs.values())
    calls = "".join(
        f"{p}_instance *{p}; {p}_create(&{p}, 0); {p}_forward({p}, 2, x, &y, 0); {p}_destroy({p});"
        'printf("%g ", y);'
        for p in outputs
    )
    text = f"{includes}#include <stdio.h>\nint main(void) {{ float x[] = {{1, 2}}, y; {calls} }}\n"
    host = build_host(folder, text, *(folder / name for name in outputs.values()))
    assert run(host).stdout.split() == ["6", "9", "12", "15"]


@pytest.fixture
def varied(harness):
    source = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("total", torch.zeros(2), persistent=False)

            def forward(self, x, repeats, scale):
                self.total = self.total + x.sum()
                return x.repeat(repeats) * scale, x[x > 1]
    """
    return harness.model("Net()", "x=f32[N], repeats=int, scale=float", source)


def test_typed_functions_cover_scalars_state_and_data_dependent_results(varied):
    text = """
        #include "libmodel.h"
        #include <stdio.h>
        int main(void) {
            model_instance *net;
            model_error error;
            model_tensor state;
            float x[] = {1, 2, 3}, repeated[6];
            const float *large;
            int64_t shape[1], large_shape[1];
            if (model_create(&net, &error) || model_forward_shapes(net, 3, 2, shape, &error) ||
                model_forward(net, 3, x, 2, 0.5, repeated, &large, large_shape, &error) ||
                model_state(net, 0, &state, &error))
                return puts(error.message);
            printf("%d %g %d %g %g ", (int)shape[0], repeated[5], (int)large_shape[0], large[1],
                   ((const float *)state.data)[1]);
            printf("%d", model_forward_shapes(net, -3, 2, shape, &error) != 0);
            model_destroy(net);
        }
    """
    assert run(build_host(varied.folder, text, varied.library)).stdout == "6 1.5 2 3 6 1"


def messages_of(model, declarations, calls):
    """Makes each call in a C host that has an instance `net` and an error `e`."""
    body = "".join(f'puts(model_{call} ? e.message : "ok");' for call in calls)
    text = f"""
        #include "libmodel.h"
        #include <stdio.h>
        int main(void) {{
            model_instance *net; model_error e; {declarations};
            model_create(&net, &e); {body} model_destroy(net);
        }}
    """
    return run(build_host(model.folder, text, model.library)).stdout.splitlines()


def test_a_null_pointer_is_an_error(varied):
    declarations = "float x[2] = {0}, y[2]; const float *z; int64_t n[1]; model_tensor t"
    calls = {
        "forward(NULL, 2, x, 1, 1, y, &z, n, &e)": "the instance is NULL",
        "forward_shapes(NULL, 2, 1, n, &e)": "the instance is NULL",
        "forward_reserve(NULL, 2, 1, &e)": "the instance is NULL",
        "set_threads(NULL, 2, &e)": "the instance is NULL",
        "copy(NULL, net, &e)": "the instance is NULL",
        "state(NULL, 0, &t, &e)": "the instance is NULL",
        "state(net, 0, NULL, &e)": "the place for the state is NULL",
        "forward_shapes(net, 2, 1, NULL, &e)": "the argument 'out_0_shape' is NULL",
        "forward(net, 2, x, 1, 1, y, NULL, n, &e)": "the argument 'out_1' is NULL",
        "forward(net, 2, x, 1, 1, y, &z, NULL, &e)": "the argument 'out_1_shape' is NULL",
    }
    assert messages_of(varied, f"{declarations}; model_reset(NULL)", calls) == [*calls.values()]


def test_an_output_that_overlaps_is_an_error(harness):
    model = harness.model("lambda x, y: (x + y, x * y)", "f32[N], f32[N]")
    calls = {
        "forward(net, 2, a, a, a + 2, a + 4, &e)": "ok",
        "forward(net, 0, a, a, a, a, &e)": "ok",
        "forward(net, 2, a, a + 3, a + 2, a + 6, &e)": "output 'out.0' overlaps input 'y'",
        "forward(net, 2, a, a, a + 2, a + 3, &e)": "output 'out.1' overlaps output 'out.0'",
    }
    messages = messages_of(model, "float a[8] = {0}", calls)
    assert [message.split(";")[0] for message in messages] == [*calls.values()]


def test_names_from_the_model_stay_plain_text(harness):
    source = r"""
        def f(new, error, NULL, _inputs, größe):
            keys = ["*/ #error", "/*", 'a"b', "a_b", "??/", "line\nbreak", "%s %n", "$(touch ran)"]
            return {key: new + error + NULL + _inputs + größe + k for k, key in enumerate(keys)}
    """
    model = harness.model("f", ", ".join(["f32[I, default]"] * 5), source)
    library = model.folder / "-lib $(touch ran) @9,x.so"
    rnnc("compile", *model.arguments, f"-o./{library.name}", cwd=model.folder)
    for compiler in (["cc", "-std=c99", "-xc"], ["c++", "-xc++"]):
        run(*compiler, *STRICT, "-fsyntax-only", library.with_suffix(".h"))
    assert not (model.folder / "ran").exists()
    model.library = library
    model.check(["so"], [{"I": 2, "default": 3}])


def test_after_reserving_a_call_makes_no_allocation_lock_or_system_call(net):
    library, host = net.folder / "libnet.so", net.folder / "host"
    rnnc("compile", *net.arguments, "-o", library)
    run("cc", "-I", net.folder, HOSTS / "realtime.c", library, "-o", host)
    run(host)
    allocated = 3
    assert run(host, "unreserved", status=None).returncode in (allocated, -signal.SIGSYS)


@on_x86
def test_a_library_runs_on_its_level_of_cpu_and_is_an_error_below_it(net):
    library, host = net.folder / "libnet.so", net.folder / "host"
    for cpu, enough, too_old in [("x86-64", "qemu64", None), ("x86-64-v3", "max", "Nehalem"),
                                 ("x86-64-v4", None, "Haswell")]:  # fmt: skip
        rnnc("compile", *net.arguments, "--cpu", cpu, "-o", library)
        run("cc", "-I", net.folder, HOST, library, "-o", host)
        if enough:
            assert_streams_like(run("qemu-x86_64", "-cpu", enough, host).stdout, net.twin)
        if too_old:
            assert_mentions(
                run("qemu-x86_64", "-cpu", too_old, host, status=1).stderr, "CPU", "avx"
            )


@on_x86
@pytest.mark.parametrize("name", ["libnet.so", "libnet.a"])
def test_cross_compiles_for_aarch64(net, name):
    library, host = net.folder / name, net.folder / "host"
    rnnc("compile", *net.arguments, "--target", "aarch64-linux-gnu", "-o", library)
    run("aarch64-linux-gnu-gcc", "-I", net.folder, HOST, library, "-lm", "-o", host)
    assert_streams_like(run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", host).stdout, net.twin)
    if name.endswith(".so"):
        assert "another architecture" in rnnc("bench", library, status=1).stderr
        described = rnnc("inspect", library).stdout
        assert_mentions(described, "state.1  f32[B, 32]", "cell.from_input.weight", "parameters")
        library.write_bytes(library.read_bytes()[:-2000])
        rnnc("inspect", library, status=1)


@on_x86
@pytest.mark.parametrize(("cpu", "emulated"), [("x86-64", "qemu64"), ("x86-64-v3", "Haswell")])
def test_vectors_wider_than_the_cpus_need_no_newer_one(harness, cpu, emulated):
    """RNNC_LANES must change the code and not its results, whoever has it set."""
    flags = ["--cpu", cpu, "--weight-type", "int8"]
    model = harness.model("nn.LSTM(128, 40)", "f32[T,B,128]", flags=flags)
    data = model.data_options(model.draw({"T": 5, "B": 3}).tensors)
    library, expected = model.folder / "libwide.so", model.folder / "expected"
    rnnc("run", model.library, *data, "-o", expected)
    rnnc("compile", *model.arguments, "-o", library, env=os.environ | {"RNNC_LANES": "16"})
    assert library.read_bytes() != model.library.read_bytes()
    run("qemu-x86_64", "-cpu", emulated, RNNC, "check", library, *data, "--expect", expected)
