// RFC 9381's ECVRF-EDWARDS25519-SHA512-ELL2: verifying only, with the public key validated.
import {concat, fromHex, littleEndian, need, readBigEndian, toHex, utf8} from './bytes.mjs';
import {sha512} from './sha512.mjs';

/** @typedef {[bigint, bigint, bigint, bigint]} Point Extended coordinates: X, Y, Z and T. */

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const MONTGOMERY_A = 486662n;
const SUITE = 4;

/** @param {bigint} value */
function mod(value) {
  return (value % P + P) % P;
}

/**
 * @param {bigint} base
 * @param {bigint} exponent
 */
function power(base, exponent) {
  let result = 1n;
  for (const bit of exponent.toString(2)) {
    result = result * result * (bit === '1' ? base : 1n) % P;
  }
  return mod(result);
}

/** @param {bigint} value */
function invert(value) {
  return power(value, P - 2n);
}

const D = mod(-121665n * invert(121666n));
const ROOT_OF_MINUS_ONE = power(2n, (P - 1n) / 4n);

/**
 * The even square root, if there is one.
 * @param {bigint} square
 */
function evenRoot(square) {
  const guess = power(square, (P + 3n) / 8n);
  const root = [guess, guess * ROOT_OF_MINUS_ONE % P].find((x) => mod(x * x - square) === 0n);
  return root !== undefined && root % 2n === 1n ? P - root : root;
}

/** @type {(x: bigint, y: bigint) => Point} */
const pointAt = (x, y) => [x, y, 1n, x * y % P];

/** @type {(p: Point, q: Point) => Point} */
const add = (p, q) => {
  const a = (p[1] - p[0]) * (q[1] - q[0]), b = (p[1] + p[0]) * (q[1] + q[0]);
  const c = 2n * D * (p[3] * q[3] % P), d = 2n * p[2] * q[2];
  const e = (b - a) % P, f = (d - c) % P, g = (d + c) % P, h = (b + a) % P;
  return [e * f % P, g * h % P, f * g % P, e * h % P];
};

/** @type {(scalar: bigint, point: Point) => Point} */
const times = (scalar, point) => {
  let sum = pointAt(0n, 1n);
  for (const bit of scalar.toString(2)) {
    sum = add(sum, sum);
    if (bit === '1') sum = add(sum, point);
  }
  return sum;
};

/** @param {Uint8Array} bytes */
function readLittleEndian(bytes) {
  return readBigEndian(bytes.slice().reverse());
}

/** @param {Point} point */
function encodePoint(point) {
  const scale = invert(point[2]);
  return littleEndian(mod(point[1] * scale) | (mod(point[0] * scale) & 1n) << 255n, 32);
}

/**
 * Strictly, as RFC 8032 section 5.1.3 has it.
 * @param {Uint8Array} bytes
 * @param {string} what
 */
function decodePoint(bytes, what) {
  const y = BigInt.asUintN(255, readLittleEndian(bytes));
  const isOdd = bytes[31] >= 128;
  const x = evenRoot((y * y - 1n) * invert(D * y * y + 1n) % P);
  need(y < P && x !== undefined && !(isOdd && x === 0n), `${what} is not a point of the curve`);
  return pointAt(isOdd ? P - x : x, y);
}

const BASE = decodePoint(littleEndian(4n * invert(5n) % P, 32), 'the base');
const EDWARDS_SCALE = /** @type {bigint} */ (evenRoot(-MONTGOMERY_A - 2n));

/**
 * RFC 9380's edwards25519_XMD:SHA-512_ELL2_NU_.
 * @param {Uint8Array} domain
 * @param {Uint8Array} message
 */
function encodeToCurve(domain, message) {
  const tail = concat(domain, [domain.length]);
  const uniform = sha512(sha512(new Uint8Array(128), message, [0, 48, 0], tail), [1], tail);
  /** @param {bigint} x */
  const rootAt = (x) => evenRoot((x * x + MONTGOMERY_A * x + 1n) * x % P);
  const first = mod(-MONTGOMERY_A * invert(1n + 2n * readBigEndian(uniform.slice(0, 48)) ** 2n));
  const root = rootAt(first);
  const u = root === undefined ? mod(-first - MONTGOMERY_A) : first;
  const v = root === undefined ? /** @type {bigint} */ (rootAt(u)) : mod(-root);
  if (v === 0n || u === P - 1n) return pointAt(0n, 1n);
  return times(8n, pointAt(EDWARDS_SCALE * u * invert(v) % P, (u - 1n) * invert(u + 1n) % P));
}

/**
 * Returns the output, in hex. All fields are hex, as qeep vrf prove --json prints them.
 * @param {{public_key: string, input: string, proof: string, output?: string}} proven
 */
export function verifyProof(proven) {
  const key = fromHex(proven.public_key, 'the public key', 32);
  const proof = fromHex(proven.proof, 'the proof', 80);
  const y = decodePoint(key, 'the public key');
  need(mod(times(8n, y)[0]) !== 0n, 'the public key has a small order');
  const gamma = decodePoint(proof.slice(0, 32), 'the start of the proof');
  const c = readLittleEndian(proof.slice(32, 48));
  const s = readLittleEndian(proof.slice(48));
  const h = encodeToCurve(concat(utf8('ECVRF_edwards25519_XMD:SHA-512_ELL2_NU_'), [SUITE]),
                          concat(key, fromHex(proven.input, 'the input')));
  /** @type {(base: Point, point: Point) => Point} */
  const commitment = (base, [px, py, pz, pt]) => add(times(s, base), times(c, [-px, py, pz, -pt]));
  const points = [y, h, gamma, commitment(BASE, y), commitment(h, gamma)];
  const challenge = sha512([SUITE, 2], ...points.map(encodePoint), [0]).slice(0, 16);
  need(s < ORDER && readLittleEndian(challenge) === c, 'the proof is false');
  const output = toHex(sha512([SUITE, 3], encodePoint(times(8n, gamma)), [0]));
  need(proven.output === undefined || proven.output === output, 'the output is not the proven one');
  return output;
}
