"""nn.Module, the containers, and the layers that are not recurrent or windowed."""

import pytest
import torch
from sweep import expressions

EACH = """
    from torch.nn import utils
    from torch.nn.utils import prune

    class Each(nn.ModuleList):
        def forward(self, x):
            return [layer(x) for layer in self]
"""

CONTAINERS = """
    import copy
    from collections import OrderedDict

    class Twice(nn.Sequential):
        def __init__(self):
            super().__init__(nn.Linear(3, 3))
            self.last = nn.Tanh()

        def forward(self, x):
            return super().forward(super().forward(x))

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.chain = nn.Sequential(OrderedDict(a=nn.Linear(3, 3), b=nn.ReLU(), c=Twice()))
            self.layers = nn.ModuleList([nn.Linear(3, 3), None])
            self.layers += [copy.deepcopy(self.chain)]
            self.layers.insert(0, nn.LayerNorm(3))
            self.named = nn.ModuleDict({"z": nn.Linear(3, 3), "a": nn.Identity()})
            self.scales = nn.ParameterList([torch.ones(3), nn.Parameter(torch.ones(1))])
            self.shifts = nn.ParameterDict({"up": nn.Parameter(torch.zeros(3))})
            self.tied = nn.Linear(3, 3, bias=False)
            self.tied.weight = self.chain.a.weight
            self.register_buffer("ramp", torch.arange(3.0), persistent=False)
            self.level = nn.Buffer(torch.ones(3))
            self._modules["late"] = nn.Linear(3, 2)
            self.late.register_forward_hook(lambda module, args, result: result + 1)
            self.late.register_forward_pre_hook(lambda module, args: args[0] * 2)
            self.apply(self.initialise)
            self.tied._register_state_dict_hook(self.rename)
            self.tied._register_load_state_dict_pre_hook(self.restore)

        @staticmethod
        def rename(module, state, prefix, metadata):
            state[prefix + "kernel"] = state.pop(prefix + "weight")

        def restore(self, state, prefix, *rest):
            state[prefix + "weight"] = state.pop(prefix + "kernel")

        def initialise(self, module):
            if isinstance(module, nn.Linear):
                nn.init.orthogonal_(module.weight, nn.init.calculate_gain("tanh"))

        def forward(self, x):
            for layer in [*self.layers[:-1], self.chain[1:], self.layers[-1], *self.named.values()]:
                x = x if layer is None else layer(x)
            x = self.tied(x * self.scales[0] * self.scales[-1] + self.shifts["up"])
            names = [name for name, _ in self.named_parameters()]
            sizes = {name: len(names) + k for k, name in enumerate(names)}
            return self.late(x + self.ramp + self.level), sizes, len(list(self.modules()))
"""

ATTENDING = """
    class Attending(nn.Module):
        def __init__(self, **options):
            super().__init__()
            self.net = nn.Transformer(8, 2, 2, 1, 12, **options)

        def forward(self, source, target):
            mask = self.net.generate_square_subsequent_mask(target.size(1), dtype=target.dtype)
            return self.net(source, target, tgt_mask=mask)
"""


def check_each(harness, layers, inputs, **options):
    model = f"Each([{', '.join(expressions(layers))}])"
    harness.check(model, inputs, EACH, engines=["so", "vm"], **options)


def test_activations_and_layout(harness):
    layers = """
        nn.ReLU(); nn.ReLU6(); nn.LeakyReLU(0.3); nn.ELU(2); nn.CELU(2); nn.SELU(); nn.GELU('tanh')
        nn.SiLU(); nn.Mish(); nn.Sigmoid(); nn.Tanh(); nn.LogSigmoid(); nn.Hardsigmoid(); nn.GLU(1)
        nn.Hardswish(); nn.Hardtanh(0, 1); nn.Hardshrink(); nn.Softshrink(); nn.Tanhshrink()
        nn.Softplus(2); nn.Softsign(); nn.Threshold(1, 2); nn.Softmax(1); nn.Softmin(2); nn.RReLU()
        nn.LogSoftmax(-1); nn.Softmax2d(); nn.PReLU(4); nn.PReLU(); nn.Dropout(); nn.Dropout2d()
        nn.AlphaDropout(); nn.Flatten(); nn.Unflatten(1, (2, 2)); nn.PixelShuffle(2); nn.Unfold(2)
        nn.ZeroPad2d(1); nn.ConstantPad1d((1, 0), 2.0); nn.ReflectionPad2d((2, 1, 0, 1))
        nn.ReplicationPad2d(2); nn.CircularPad2d(1); nn.Upsample(scale_factor=2)
        nn.UpsamplingBilinear2d((4, 5))
    """
    check_each(harness, layers, "f32[B,4,T,3]")


def test_layers_with_weights(harness):
    layers = """
        nn.Linear(6, 2); nn.Linear(6, 1, bias=False); nn.LayerNorm(6, bias=False); nn.RMSNorm(6)
        nn.LayerNorm([4, 6], 0.1); nn.BatchNorm1d(4); nn.BatchNorm1d(4, 0.1, affine=False)
        nn.BatchNorm1d(4, track_running_stats=False); nn.InstanceNorm1d(4, affine=True)
        nn.InstanceNorm1d(4, track_running_stats=True); nn.LocalResponseNorm(2)
        utils.weight_norm(nn.Linear(6, 3)); utils.weight_norm(nn.Conv1d(4, 2, 3), dim=None)
        utils.parametrizations.weight_norm(nn.Conv1d(4, 2, 3), dim=2)
        utils.weight_norm(nn.GRU(6, 3), 'weight_hh_l0'); utils.spectral_norm(nn.Linear(6, 3))
        utils.remove_weight_norm(utils.weight_norm(nn.Linear(6, 3)))
        utils.parametrizations.spectral_norm(nn.Linear(6, 3)); nn.BatchNorm1d(4, bias=False)
        prune.l1_unstructured(nn.GRU(6, 3), 'weight_hh_l0', 0.4)
        prune.remove(prune.random_structured(nn.Linear(6, 3), 'weight', 1, 0), 'weight')
        utils.parametrizations.orthogonal(nn.Linear(6, 6))
        utils.parametrizations.orthogonal(nn.Linear(6, 8), orthogonal_map='cayley')
    """
    check_each(harness, layers, "f32[B,4,6]")


def test_reflections_keep_their_signs(harness):
    model = harness.model("nn.utils.parametrizations.orthogonal(nn.Linear(6, 3))", "f32[B,6]")
    model.twin.parametrizations.weight.original.data.diagonal().copy_(torch.tensor([1, -1, -1]))
    model.check(["vm"])


def test_pruning_chooses_the_same_weights(harness):
    source = """
        from torch.nn.utils import prune

        def masks(x):
            layer = nn.Module()
            layer.weight = nn.Parameter(x)
            first = prune.l1_unstructured(layer, "weight", 0.25).weight_mask.clone()
            prune.l1_unstructured(layer, "weight", 3)
            return first, prune.ln_structured(layer, "weight", 0.3, 2, -1).weight
    """
    harness.check("masks", "f32[5,6]", source, engines=["vm"])


def test_a_subclass_may_use_any_name_that_pytorch_leaves_free(harness):
    source = """
        class Net(nn.Sequential):
            def __init__(self):
                super().__init__(nn.Conv1d(2, 3, 1))
                self._keys = self._items = self._derived = self[0]._rank = 7

            def _before_forward(self, x):
                return x * self._keys

            def forward(self, x):
                return super().forward(self._before_forward(x))
    """
    harness.check("Net()", "f32[B,2,T]", source, engines=["vm"])


def test_a_subclass_may_build_on_the_inner_parts(harness):
    source = """
        class Net(nn.modules.conv._ConvNd):
            def __init__(self):
                super().__init__(3, 2, (3,), (1,), (1,), (1,), False, (0,), 1, False, "zeros")
                self.raw_gain = nn.Parameter(torch.ones(2, 1))
                self.register_parameter("spare", None)
                self.register_buffer("last", None)
                self.add_module("after", None)

            def __getattr__(self, name):
                if name == "gain":
                    return super().__getattr__("raw_gain").exp()
                return super().__getattr__(name)

            def forward(self, x):
                assert self._parameters["spare"] is None and list(self._buffers) == ["last"]
                assert "after" in self._modules and not [*self.children(), *self.buffers()]
                self._parameters["shift"] = self.raw_gain * 2
                x = F.pad(x, self._reversed_padding_repeated_twice)
                return F.conv1d(x, self.weight) * self.gain + self.shift
    """
    harness.check("Net()", "f32[B,3,T]", source, engines=["vm"])


def test_hooks_with_keywords_run_in_order(harness):
    source = """
        def hooked():
            layer = nn.Linear(3, 3)
            layer.register_forward_hook(lambda _, args, y: y + 1)
            layer.register_forward_hook(lambda _, args, y: y * 0).remove()
            layer.register_forward_hook(
                lambda _, args, kwargs, y: y * kwargs["input"], with_kwargs=True, prepend=True
            )
            layer.register_forward_pre_hook(
                lambda _, args, kwargs: ((), {"input": -args[0]}), with_kwargs=True
            )
            return nn.Sequential(layer)
    """
    harness.check("hooked()", "f32[B,3]", source, engines=["vm"])


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_an_encoder_without_gradients_leaves_zeros_at_the_padding(harness):
    source = """
        class Net(nn.TransformerEncoder):
            def __init__(self):
                super().__init__(nn.TransformerEncoderLayer(4, 2, 6, batch_first=True), 1)

            def forward(self, x):
                padding = torch.arange(5) >= torch.tensor([[5], [3]])
                plain = super().forward(x, None, padding)
                with torch.no_grad():
                    return plain, self.both(x, padding)

            def both(self, x, padding):
                return super().forward(x, None, padding), super().forward(x, None, padding.flip(1))
    """
    harness.check("Net()", "f32[2,5,4]", source, engines=["vm"])


def test_containers_and_the_tree(harness):
    harness.check("Net()", "f32[B,3]", CONTAINERS, engines=["vm"])


def test_batch_norm_tracks_statistics_in_training(harness):
    source = """
        class Adapting(nn.BatchNorm1d):
            def forward(self, x):
                self.train()
                return super().forward(x), self.running_var, self.num_batches_tracked
    """
    harness.check("Adapting(4, momentum=None)", "f32[B,4,T]", source, calls=3, engines=["vm"])


@pytest.mark.parametrize("options", ["", "norm_first=True, activation='gelu', bias=False"])
def test_transformer(harness, options):
    model = f"Attending(batch_first=True, {options})"
    harness.check(model, "f32[B,5,8], f32[B,T,8]", ATTENDING, engines=["vm"])


@pytest.mark.parametrize(
    ("model", "inputs"),
    [
        ("nn.LSTM(3, 4).double()", "f64[T,B,3]"),
        ("nn.GRU(3, 4).half()", "f16[T,B,3]"),
        ("nn.Bilinear(3, 2, 4, dtype=torch.bfloat16)", "bf16[T,3], bf16[T,2]"),
        ("nn.Embedding(5, 3, padding_idx=-2)", "i32[T,B]"),
        ("nn.Embedding.from_pretrained(torch.eye(5, 3))", "i64[T]"),
        ("nn.AdaptiveLogSoftmaxWithLoss(8, 5, [1, 3], 2.0)", "f32[T,8], i64[T]"),
        ("nn.Sequential(nn.DataParallel(nn.EmbeddingBag(5, 3)))", "i64[B,T]"),
    ],
)
def test_types_and_tables(harness, model, inputs):
    harness.check(model, inputs, engines=["vm"])


def test_calls_meant_for_pytorch_itself(harness):
    source = """
        import torch.utils.checkpoint

        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
                self.layer = nn.utils.skip_init(nn.Linear, 3, 3).to(device)

            @torch.jit.ignore
            @torch.autocast("cuda", enabled=False)
            def forward(self, x):
                torch._assert(x.dim() == 2, "needs two axes")
                if torch._C._is_tracing() or torch.onnx.is_in_onnx_export():
                    return x
                if torch.jit.is_scripting() or torch.distributed.is_initialized():
                    return x
                return torch.utils.checkpoint.checkpoint(self.layer, x, use_reentrant=False)
    """
    harness.check("Net()", "f32[T,3]", source, engines=["vm"])


def test_attributes_that_are_numbered_by_the_step(harness):
    source = """
        class Net(nn.Module):
            def __init__(self, last):
                super().__init__()
                self.last = last
                for t in range(1, 4):
                    self.register_buffer(f"mean_{t}", torch.zeros(3))
                    self.add_module(f"norm{t}_x", nn.LayerNorm(3))

            def forward(self, x):
                rows = []
                for t, row in enumerate(x, 1):
                    t = min(t, self.last)
                    rows.append(getattr(self, f"norm{t}_x")(row - getattr(self, "mean_%d" % t)))
                return torch.stack(rows)
    """
    harness.check("Net(3)", "f32[T,3]", source, sizes=[{"T": 2}, {"T": 6}], engines=["vm"])
    options = {"source": source, "sizes": {"T": 4}, "engines": ["vm"]}
    harness.check_error("Net(9)", "x=f32[T,3]", "no attribute 'norm4_x'", **options)
