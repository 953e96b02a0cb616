"""NumPy's two streams of random 32-bit words, in arithmetic that fits 64-bit ints."""

WORD = 0xFFFFFFFF


def _times(a: int, b: int) -> int:
    """Modulo 2**32."""
    return (a * (b & 0xFFFF) + ((a * (b >> 16) & 0xFFFF) << 16)) & WORD


class MersenneTwister:
    """MT19937, one word at a time."""

    def __init__(self, seed: int) -> None:
        if not 0 <= seed <= WORD:
            raise ValueError("Seed must be between 0 and 2**32 - 1")
        self._words = [seed]
        for i in list(range(1, 624)):
            self._words.append((1812433253 * (self._words[-1] ^ self._words[-1] >> 30) + i) & WORD)

    def word(self) -> int:
        joined = self._words.pop(0) & 0x80000000 | self._words[0] & 0x7FFFFFFF
        x = self._words[396] ^ joined >> 1 ^ 0x9908B0DF * (joined & 1)
        self._words.append(x)
        x ^= x >> 11
        x ^= x << 7 & 0x9D2C5680
        x ^= x << 15 & 0xEFC60000
        return x ^ x >> 18


class _Hasher:
    def __init__(self, key: int, factor: int) -> None:
        self._key, self._factor = key, factor

    def __call__(self, word: int) -> int:
        word ^= self._key
        self._key = _times(self._key, self._factor)
        word = _times(word, self._key)
        return word ^ word >> 16


def _spread_seed(seed: int) -> list[int]:
    """The first eight words of SeedSequence(seed)."""
    scramble, emit = _Hasher(0x43B0D7E5, 0x931E8875), _Hasher(0x8B51F9DD, 0x58F38DED)
    pool = [scramble(word) for word in (seed & WORD, seed >> 32, 0, 0)]
    for source, target in [(i, j) for i in range(4) for j in range(4) if i != j]:
        mixed = _times(0xCA01F9DD, pool[target]) - _times(0x4973F715, scramble(pool[source])) & WORD
        pool[target] = mixed ^ mixed >> 16
    return [emit(word) for word in pool * 2]


def _limbs(*words: int) -> list[int]:
    """A 128-bit number is eight limbs of 16 bits, the lowest first."""
    return [limb for word in words for limb in (word & 0xFFFF, word >> 16)]


def _multiply_add(a: list[int], b: list[int], c: list[int]) -> list[int]:
    result: list[int] = []
    total = 0
    for addend in c:
        total += addend + sum([x * y for x, y in zip(a, b[len(result) :: -1])])
        result.append(total & 0xFFFF)
        total >>= 16
    return result


class PCG64:
    _FACTOR = _limbs(0x9FCCF645, 0x4385DF64, 0x1FC65DA4, 0x2360ED05)

    def __init__(self, seed: int) -> None:
        if seed < 0:
            raise ValueError("expected non-negative integer")
        words, one, two = _spread_seed(seed), _limbs(1, 0, 0, 0), _limbs(2, 0, 0, 0)
        self._increment = _multiply_add(_limbs(*words[6:], *words[4:6]), two, one)
        start = _multiply_add(_limbs(*words[2:4], *words[:2]), one, self._increment)
        self._state = _multiply_add(start, self._FACTOR, self._increment)
        self._ready: list[int] = []

    def word(self) -> int:
        if not self._ready:
            state = self._state = _multiply_add(self._state, self._FACTOR, self._increment)
            folded = [low ^ high for low, high in zip(state[:4], state[4:])] * 3
            skipped, shift = divmod(state[7] >> 10, 16)
            for i in (skipped + 2, skipped):
                self._ready.append(
                    (folded[i] | folded[i + 1] << 16 | folded[i + 2] << 32) >> shift & WORD
                )
        return self._ready.pop()
