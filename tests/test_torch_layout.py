"""Views, joins, subscripts and creation in torch, at sizes that are known only at run time."""

import torch
from inputs import integers
from sweep import expressions, sweep


def test_views(harness):
    text = """
        x.view(-1, 6); x.view(x.size(0), -1); x.reshape(-1, x.size(1), 2, 3); x.flatten(1)
        x.transpose(0, 2).reshape(6, -1); x.flatten(); x.unflatten(2, (-1, 2)); x.permute(2, 0, 1)
        x.mT; x[0].t(); x[0].T; x.movedim((0, 1), (2, 0)); x.unsqueeze(-1); x[:, None].squeeze(1)
        x[None].squeeze(); x.squeeze(2); x[..., :1].expand(2, -1, -1, 4); x[0].expand_as(x)
        x.select(1, -1); x.narrow(0, 1, 3); x.narrow(2, -2, 2); x.unfold(0, 3, 2); x.view_as(x)
        x.diagonal(1, 0, 2); x.diagonal(-1); x.as_strided((2, 3), (4, 1), 1); x.sum().view(1, 1)
        torch.atleast_3d(x[0, 0]); torch.broadcast_tensors(x[0], x[..., :1]); x.shape[1:].numel()
    """
    sweep(harness, "x=f32[T,B,6]", text)


def test_joins_and_pieces(harness):
    text = """
        torch.cat([x, x[1:]]); torch.cat((x, x.long()), -1); torch.cat([torch.tensor([]), x], 1)
        torch.stack([x, -x], 2); torch.hstack([x, x]); torch.vstack([x[0, 0], x[1, 0]])
        torch.dstack([x[0], x[1]]); torch.column_stack([x[0, 0], x[1, 0]]); x.chunk(4, 2)
        torch.block_diag(x[0], x[:, 0]); x.split(4, -1); x.split([1, 5], 2); x.unbind(2)
        x.tensor_split(4, 2); x.tensor_split([1, 4]); x.split([2, len(x) - 2]); x.chunk(2)[1]
        torch.stack([part.sum(0) for part in x.split(4)]); torch.cat(x.chunk(len(x))[::-1])
        torch.stack([part.sum(0) for part in x.split((x[:, 0, 0] * 0 + 1).long().tolist())])
        x.flip(0, 2); x.roll(2, 0); x.roll((-1, 7), (1, 2)); x.roll(3); x.rot90(3, (0, 2))
        x.repeat(2, 1, 2, 3); x[0].tile((2,)); x[0, 0].repeat(len(x), 1); x.repeat_interleave(2, 1)
        x.repeat_interleave(n, 2); n.repeat_interleave(2); x.tril(); x.triu(2); x[0, 0].diag(1)
        x[:, 0].diag(); x.diag_embed(-1); x.diff(dim=0); x.diff(2, prepend=x[..., :1])
    """
    sweep(harness, "x=f32[T,B,6], n=i64[6]", text)


def test_padding_and_resampling(harness):
    text = """
        F.pad(x, (1, 2)); F.pad(x, (-1, 2, 3, -2), value=1.5); F.pad(x, (0, -x.size(3) % 4))
        F.pad(x, (2, 3, 1, 0), 'reflect'); F.pad(x, (2, -1, 0, 3), 'replicate')
        F.pad(x, (2, 3, 1, 1), 'circular'); F.pixel_shuffle(x, 2); F.channel_shuffle(x, 2)
        F.pixel_unshuffle(x[..., :6], 2); F.unfold(x, (2, 3), 2, 1, (1, 2))
        F.fold(F.unfold(x, 3, padding=1), x.shape[2:], 3, padding=1)
        F.interpolate(x, scale_factor=2); F.interpolate(x, (4, 9))
        F.interpolate(x, (3, 4), mode='area')
        F.interpolate(x, scale_factor=1.5, mode='nearest-exact')
        F.interpolate(x[0], scale_factor=0.7); F.interpolate(x[0], 20, mode='linear')
        F.interpolate(x, (5, 8), mode='bicubic')
        F.interpolate(x, scale_factor=2.5, mode='bilinear', align_corners=True)
        F.interpolate(x[None], scale_factor=(1, 0.5, 2), mode='trilinear')
        F.grid_sample(x, x[..., :2]); F.grid_sample(x, x[..., :2], 'nearest', 'border')
        F.grid_sample(x[None], x[None, ..., :3], padding_mode='reflection', align_corners=True)
        F.affine_grid(x[:, 0, :2, :3], x.shape); F.affine_grid(x[:, 0, :2, :3], x.shape, True)
    """
    sweep(harness, "x=f32[B,4,6,T]", text)


def test_slices_clamp_as_in_python(harness):
    bounds = ["", "2", "-2", "9", "-9", "n", "-n"]
    slices = [f"x[{a}:{b}]" for a in bounds for b in bounds]
    slices += ["x[::2]", "x[1::3]", "x[-4::n]", "x[n:-1:2]"]
    sizes = [{"T": steps, "n": n} for steps, n in ((0, 1), (1, 3), (5, 3), (12, 20))]
    sweep(harness, "x=f32[T], n=int", ";".join(slices), sizes=sizes, engines=["vm"])


def test_subscripts(harness):
    text = """
        x[-1]; x[:, -1, None]; x[..., 1]; x[None, 1:, ..., None]; x[:, -1:].squeeze(1); x[i[0]]
        x[i]; x[:, :, i]; x[i, :, i]; x[i, 0, i]; x[:, [0, 1], [2, -1]]; x[[0, 2]]
        x[i[:, None], :, i]; x[-1, :, i]; x[x > 0]; x[m]; x[m, :, 1]; x[:, x[0] > 0]; x[range(2), 0]
        x[True]; x[i - 5]; x[torch.arange(len(x)), 0, m.long()]; x[..., i.view(2, 2)]; x[: i[1]]
        x[[]]
    """
    sweep(harness, "x=f32[T,B,6], i=i64[4], m=bool[T]", text, data={"i": integers(0, 4)})


def test_assignment(harness):
    source = """
        def put(x, index, value):
            x = x.clone()
            x[index] = value
            return x

        def shift(x):
            x = x.clone()
            x[1:] = x[:-1].clone()
            x[0, :, ::2] += 1
            x[x < 0] *= 2
            return x
    """
    text = """
        put(x, 1, 0); put(x, (..., 2), x[..., 0]); put(x, (slice(1, 3), 0), x[:1, :1, :])
        put(x, x > 0, 7); put(x, m, x[0]); put(x, m, -x[m]); put(x, i, x[:3]); shift(x)
        put(x, (i, slice(None), i), 3); put(x, (slice(None), 0, i), x[:, 1, :3]); put(x, 0, i[0])
        put(x, (slice(None), x[0] > 0), -1); x.index_put((i * 0,), x[0], accumulate=True)
        x.select_scatter(x[0], 0, 2); x[:, 0].clone().fill_diagonal_(5)
    """
    data = {"i": torch.tensor([3, 0, -1])}
    sweep(harness, "x=f32[T,B,6], i=i64[3], m=bool[T]", text, source, data=data)


def test_gather_and_scatter(harness):
    text = """
        x.gather(2, i); x.gather(0, i[:2]); x.index_select(2, i[0, 0]); x.take(i - 2)
        x.take_along_dim(i[:1], 2); x.scatter(2, i[..., :1], x * 2); x.scatter(0, i, 1.5)
        x.scatter_add(2, i, x); x.scatter_reduce(2, i, x, 'amax', include_self=False)
        x.scatter_reduce(0, i, x, 'mean'); x.scatter_reduce(2, i, x, 'prod', include_self=False)
        x.index_add(2, i[0, 0], x[..., :3], alpha=2); x.index_fill(0, i[0, 0], 9)
        x.index_copy(2, i[0, 0, :1], x[..., :1]); (x > 1).nonzero(); torch.where(x[0] > 0)
        x.masked_select(x[0] > 0); x.masked_scatter(x > 0, -x); F.one_hot(i, 7); F.one_hot(i)
        F.embedding(i, x[:, 0], 1); F.embedding(i, x[:, 0].clone(), max_norm=2.0)
        i.flatten().bincount(minlength=3); x[0, 0, 0].nonzero()
        F.embedding_bag(i[0], x[:, 0], padding_idx=1)
        F.embedding_bag(i[:, 0, 0], x[:, 0], torch.tensor([0, 2, 2]), mode='max')
    """
    sweep(harness, "x=f32[T,B,6], i=i64[T,B,3]", text, data={"i": integers(0, 5)})


def test_creation(harness):
    text = """
        torch.zeros(len(x), 2); torch.ones(x.shape, dtype=torch.int32); torch.zeros(size=(2,))
        torch.full((2, len(x)), 3); torch.full([1], True); torch.full_like(x, 2); x.new_ones(())
        torch.zeros_like(x, dtype=torch.bool); x.new_zeros((2, 3), device=x.device); x.new([1, 2])
        x.new(len(x), 3).zero_(); x.new_tensor([[1, 2]]); torch.tensor([[1.5], [2]])
        torch.eye(2, 3); torch.tensor(True); torch.LongTensor([1, 2]); torch.Tensor([1, 2])
        torch.Tensor(2).fill_(1); torch.arange(len(x)); torch.arange(len(x) - 1, -1, -2)
        torch.arange(0, 1, 0.3); torch.arange(1, len(x), 0.5); torch.arange(3, dtype=x.dtype)
        torch.linspace(-1, 2, len(x)); torch.logspace(0, 2, 3)
        torch.meshgrid(x[0], x[:, 0], indexing='xy'); torch.eye(len(x))
        torch.cartesian_prod(x[0], x[1]); torch.as_tensor([x[0, 0], x[1, 1]])
        torch.linspace(0, 1, 1); torch.finfo(torch.half).max; torch.finfo(torch.float).eps
        torch.iinfo(torch.long).min; isinstance(x.long(), torch.LongTensor)
        isinstance(x, torch.LongTensor); x[0].tolist(); torch.range(1, len(x), 2)
        torch.tril_indices(3, len(x), 1); torch.triu_indices(3, 4)
    """
    sweep(harness, "x=f64[T,3]", text, engines=["vm"])


def test_empty_and_single_axes(harness):
    text = """
        x.flatten(1); x.reshape(-1, 4); x.sum(0); x.softmax(0); x.cumsum(0); x.sort(0); x[x > 0]
        torch.cat([x, x]); x.flip(0); x.roll(1, 0); x.repeat(2, 1, 1); F.pad(x, (0, 0, 0, 0, 1, 1))
        x @ x.mT; F.layer_norm(x, [4]); x.argmax(-1); x[1:] - x[:-1]; x.logsumexp(0); x.var(0)
        x.chunk(2, -1); x.tril(); x.gather(2, x.argsort(2)); x.prod(0); x.norm(dim=0)
        torch.einsum('tbd,tbe->de', x, x)
    """
    sweep(harness, "x=f32[T,B,4]", text, sizes=[{"T": 0, "B": 2}, {"T": 1, "B": 1}])


def test_results_share_memory_where_pytorch_does(harness):
    source = """
        def shares(x, function):
            x = x.clone()
            function(x).zero_()
            return x
    """
    text = """
        v[..., :2].flatten(0, 1); v[..., :2].reshape(-1); v[::2].flatten(1); v[:, 1:].flatten()
        v[:, :1].reshape(len(v), -1); v.mT.flatten(1); v.mT.unflatten(1, (2, 2))
        v[..., ::2].flatten(); v.mT.contiguous(); v.contiguous(); v.detach(); torch.as_tensor(v)
        torch.cat([v]); torch.stack([v]); v.repeat(1, 1, 1); F.pad(v, (0, 0)); v.roll(0, 0); v[[0]]
        v ** 1; v.chunk(2, 2)[1]; v.diagonal(); torch.einsum('abc->cba', v)
        F.dropout(v, 0.5, False)
    """
    calls = [f"shares(x, lambda v: {expression})" for expression in expressions(text)]
    sweep(harness, "x=f32[T,B,4]", ";".join(calls) + "; x.mT[1:].stride()", source, engines=["vm"])
