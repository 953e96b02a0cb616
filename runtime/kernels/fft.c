/* The Fourier transform, in double precision. A length with only small prime factors takes one
 * Stockham pass per factor. Any other becomes a convolution of a length that has (Bluestein). */
#include "runtime/call.h"
#include "runtime/clone.h"
#include "runtime/element.h"

enum { LARGEST_RADIX = 31 };

/* The real and the imaginary part, as a vector. Its + and - are the complex ones, but not its *. */
typedef double Complex __attribute__((vector_size(16), aligned(1), may_alias));
enum { RE, IM };

typedef struct {
    int64_t length;
    Complex *roots; /* e^(-2 pi i k / length) */
    Complex *data, *spare;
} Transform;

RT_INLINE Complex conjugate(Complex a) {
    return (Complex){a[RE], -a[IM]};
}

RT_INLINE Complex times_i(Complex a) {
    return (Complex){a[IM], a[RE]} * (Complex){-1, 1};
}

RT_INLINE Complex multiply(Complex a, Complex b) {
    return a * b[RE] + (Complex){a[IM], a[RE]} * (Complex){-b[IM], b[IM]};
}

/* e^(-2 pi i k / n), and exact at the quarter turns. */
static Complex root_of_unity(int64_t k, int64_t n) {
    static const Complex quarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    double angle = M_PI_2 * (double)(4 * k % n) / (double)n;
    return multiply(quarters[4 * k / n], (Complex){cos(angle), -sin(angle)});
}

/* Takes 3 * length items of `memory`. Most roots are products of two that were worked out, which
 * costs one rounding and saves nearly all the calls to libm. */
static Transform prepare(int64_t length, Complex *memory) {
    int64_t block = (int64_t)sqrt((double)length) + 1;
    for (int64_t start = 0; start < length; start += block) {
        memory[start] = root_of_unity(start, length);
        for (int64_t k = 1; k < block && start + k < length; k++)
            memory[start + k] = start == 0 || 4 * (start + k) % length == 0
                                    ? root_of_unity(start + k, length)
                                    : multiply(memory[start], memory[k]);
    }
    return (Transform){length, memory, memory + length, memory + 2 * length};
}

/* The next factor to take out, or 0 if there is no small one. */
static int next_radix(int64_t length) {
    if (length % 4 == 0)
        return 4;
    for (int radix = 2; radix <= LARGEST_RADIX; radix++)
        if (length % radix == 0)
            return radix;
    return 0;
}

static bool has_small_factors(int64_t length) {
    while (next_radix(length) != 0)
        length /= next_radix(length);
    return length == 1;
}

/* The transform of `radix` points; turns[k] is the kth root of unity of that order. */
RT_INLINE void butterfly(int radix, Complex *y, const Complex *x, const Complex *turns) {
    if (radix == 2) {
        y[0] = x[0] + x[1];
        y[1] = x[0] - x[1];
    } else if (radix == 4) {
        Complex even = x[0] + x[2], odd = x[1] + x[3];
        Complex near = x[0] - x[2], far = times_i(x[1] - x[3]);
        y[0] = even + odd;
        y[1] = near - far;
        y[2] = even - odd;
        y[3] = near + far;
    } else {
        /* Points j and radix - j meet conjugate roots, as do results k and radix - k. */
#pragma GCC unroll 5
        for (int k = 0; k <= radix / 2; k++) {
            Complex even = x[0], odd = {0, 0};
#pragma GCC unroll 5
            for (int j = 1; j <= radix / 2; j++) {
                Complex turn = turns[j * k % radix];
                even += (x[j] + x[radix - j]) * turn[RE];
                odd += (x[j] - x[radix - j]) * turn[IM];
            }
            y[(radix - k) % radix] = even - times_i(odd);
            y[k] = even + times_i(odd);
        }
    }
}

/* Splits each of `done` interleaved transforms into `radix` shorter ones. */
RT_INLINE void pass(const Transform *transform, int radix, int64_t done) {
    int64_t gap = transform->length / radix;
    Complex turns[LARGEST_RADIX], twiddles[LARGEST_RADIX], x[LARGEST_RADIX], y[LARGEST_RADIX];
    for (int k = 0; k < radix; k++)
        turns[k] = transform->roots[k * gap];
    const Complex *restrict from = transform->data, *restrict roots = transform->roots;
    Complex *restrict to = transform->spare;
    for (int64_t start = 0; start < gap; start += done) {
#pragma GCC unroll 5
        for (int k = 1; k < radix; k++)
            twiddles[k] = roots[k * start];
        for (int64_t lane = 0; lane < done; lane++) {
#pragma GCC unroll 5
            for (int k = 0; k < radix; k++)
                x[k] = from[start + lane + k * gap];
            butterfly(radix, y, x, turns);
            to[start * radix + lane] = y[0];
#pragma GCC unroll 5
            for (int k = 1; k < radix; k++)
                to[start * radix + k * done + lane] = multiply(y[k], twiddles[k]);
        }
    }
}

RT_INLINE void run_passes(Transform *transform) {
    for (int64_t done = 1; done < transform->length;) {
        int radix = next_radix(transform->length / done);
        switch (radix) { /* a constant radix unrolls the butterfly */
        case 2: pass(transform, 2, done); break;
        case 3: pass(transform, 3, done); break;
        case 4: pass(transform, 4, done); break;
        case 5: pass(transform, 5, done); break;
        default: pass(transform, radix, done); break;
        }
        done *= radix;
        Complex *result = transform->spare;
        transform->spare = transform->data;
        transform->data = result;
    }
}

static void run(Transform *transform);
RT_CLONE(run, run_passes, (Transform * transform), (transform))

/* With jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is a convolution between two chirps. */
typedef struct {
    int64_t length;
    Complex *chirp;  /* e^(-pi i k^2 / length) */
    Complex *filter; /* the transform of its conjugate, scaled for the way back */
} Chirp;

static Chirp prepare_chirp(int64_t length, Transform *padded, Complex *memory) {
    Chirp chirp = {length, memory, memory + length};
    int64_t size = padded->length;
    memset(padded->data, 0, size * sizeof(Complex));
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
        chirp.chirp[k] = root_of_unity(square, 2 * length);
        padded->data[k] = padded->data[(size - k) % size] = conjugate(chirp.chirp[k]);
    }
    run(padded);
    for (int64_t k = 0; k < size; k++)
        chirp.filter[k] = padded->data[k] / (double)size;
    return chirp;
}

static void run_with_chirp(Transform *padded, const Chirp *chirp) {
    for (int64_t k = 0; k < padded->length; k++)
        padded->data[k] =
            k < chirp->length ? multiply(padded->data[k], chirp->chirp[k]) : (Complex){0, 0};
    run(padded);
    for (int64_t k = 0; k < padded->length; k++)
        padded->data[k] = conjugate(multiply(padded->data[k], chirp->filter[k]));
    run(padded);
    for (int64_t k = 0; k < chirp->length; k++)
        padded->data[k] = multiply(conjugate(padded->data[k]), chirp->chirp[k]);
}

/* The inverse transform is the forward one between two conjugations, which `sign` makes. */
static void read_row(Complex *row, const RtTensor *x, int64_t first, double sign) {
    DType dtype = x->dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
    for (int64_t k = 0, length = x->shape[1]; k < length; k++)
        row[k] = (Complex){rt_real_at(x->data, dtype, first + 2 * k),
                           rt_real_at(x->data, dtype, first + 2 * k + 1) * sign};
}

static void write_row(const RtTensor *result, int64_t first, const Complex *row, double sign) {
    DType dtype = result->dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
    for (int64_t k = 0, length = result->shape[1]; k < length; k++) {
        rt_set_real(result->data, dtype, first + 2 * k, row[k][RE]);
        rt_set_real(result->data, dtype, first + 2 * k + 1, row[k][IM] * sign + 0.0); /* never -0 */
    }
}

bool rt_kernel_fft(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site;
    int64_t rows = tensors[0].shape[0], length = tensors[0].shape[1];
    if (rows == 0 || length == 0)
        return true;
    bool is_direct = has_small_factors(length);
    int64_t size = is_direct ? length : 1;
    while (!is_direct && size < 2 * length - 1)
        size *= 2;

    /* At most 4 * size + length complex numbers, where size < 4 * length. */
    Complex *memory = tensors[2].data;
    Transform transform = prepare(size, memory);
    Chirp chirp = is_direct ? (Chirp){0} : prepare_chirp(length, &transform, memory + 3 * size);
    double sign = sizes[0] ? -1 : 1;
    for (int64_t row = 0; row < rows; row++) {
        read_row(transform.data, &tensors[0], 2 * row * length, sign);
        if (is_direct)
            run(&transform);
        else
            run_with_chirp(&transform, &chirp);
        write_row(&tensors[1], 2 * row * length, transform.data, sign);
    }
    return true;
}
