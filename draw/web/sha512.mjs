// SHA-512 (FIPS 180-4), on halves of 32 bits. WebCrypto's is missing from pages served over plain
// HTTP, and would cost a promise for each of a long list's hashes.
import {u64} from './bytes.mjs';

/**
 * The first 64 bits of the fractions of the first primes' roots, as high and low halves.
 * @param {number} count
 * @param {bigint} degree
 */
function rootFractions(count, degree) {
  /** @type {bigint[]} */
  const primes = [];
  for (let n = 2n; primes.length < count; n++) {
    if (primes.every((prime) => n % prime !== 0n)) primes.push(n);
  }
  return Int32Array.from(primes.flatMap((prime) => {
    let root = 0n;
    for (let bit = 1n << 68n; bit > 0n; bit >>= 1n) {
      if ((root | bit) ** degree <= prime << (64n * degree)) root |= bit;
    }
    return [root >> 32n, root].map((half) => Number(BigInt.asIntN(32, half)));
  }));
}

const INITIAL_STATE = rootFractions(8, 2n);
const ROUND_CONSTANTS = rootFractions(80, 3n);
const schedule = new Int32Array(160);
// Each round writes its new a and e two places down, so that the other six words need not move.
const working = new Int32Array(176);

/**
 * One half of a word that is shifted right by 1 to 31 bits, while the other half moves in.
 * @param {number} half
 * @param {number} other
 * @param {number} bits
 */
function turn(half, other, bits) {
  return half >>> bits | other << (32 - bits);
}

/**
 * Stores a sum, whose low halves were added as unsigned numbers.
 * @param {Int32Array} words
 * @param {number} at
 * @param {number} high
 * @param {number} low
 */
function storeSum(words, at, high, low) {
  words[at] = high + Math.floor(low / 2 ** 32);
  words[at + 1] = low;
}

function expandSchedule() {
  const w = schedule;
  for (let i = 32; i < 160; i += 2) {
    const xh = w[i - 30], xl = w[i - 29], yh = w[i - 4], yl = w[i - 3];
    const s0h = turn(xh, xl, 1) ^ turn(xh, xl, 8) ^ xh >>> 7;
    const s0l = turn(xl, xh, 1) ^ turn(xl, xh, 8) ^ turn(xl, xh, 7);
    const s1h = turn(yh, yl, 19) ^ turn(yl, yh, 29) ^ yh >>> 6;
    const s1l = turn(yl, yh, 19) ^ turn(yh, yl, 29) ^ turn(yl, yh, 6);
    storeSum(w, i, s0h + s1h + w[i - 14] + w[i - 32],
             (s0l >>> 0) + (s1l >>> 0) + (w[i - 13] >>> 0) + (w[i - 31] >>> 0));
  }
}

/** @param {Int32Array} state */
function compress(state) {
  const v = working;
  v.set(state, 160);
  for (let i = 0, at = 160; at > 0; i += 2, at -= 2) {
    const ah = v[at], al = v[at + 1], eh = v[at + 8], el = v[at + 9];
    const t1h = v[at + 14] + (turn(eh, el, 14) ^ turn(eh, el, 18) ^ turn(el, eh, 9)) +
      (eh & v[at + 10] ^ ~eh & v[at + 12]) + ROUND_CONSTANTS[i] + schedule[i];
    const t1l = (v[at + 15] >>> 0) +
      ((turn(el, eh, 14) ^ turn(el, eh, 18) ^ turn(eh, el, 9)) >>> 0) +
      ((el & v[at + 11] ^ ~el & v[at + 13]) >>> 0) +
      (ROUND_CONSTANTS[i + 1] >>> 0) + (schedule[i + 1] >>> 0);
    const t2h = (turn(ah, al, 28) ^ turn(al, ah, 2) ^ turn(al, ah, 7)) +
      (ah & (v[at + 2] ^ v[at + 4]) ^ v[at + 2] & v[at + 4]);
    const t2l = ((turn(al, ah, 28) ^ turn(ah, al, 2) ^ turn(ah, al, 7)) >>> 0) +
      ((al & (v[at + 3] ^ v[at + 5]) ^ v[at + 3] & v[at + 5]) >>> 0);
    storeSum(v, at + 6, v[at + 6] + t1h, (v[at + 7] >>> 0) + t1l);
    storeSum(v, at - 2, t1h + t2h, t1l + t2l);
  }
  for (let i = 0; i < 16; i += 2) {
    storeSum(state, i, state[i] + v[i], (state[i + 1] >>> 0) + (v[i + 1] >>> 0));
  }
}

// Allocating a typed array costs more than a hash, so short messages share these.
const sharedState = new Int32Array(16);
const sharedBlocks = new Uint8Array(256);

/**
 * Of the parts end to end.
 * @param {(Uint8Array | number[])[]} parts
 */
export function sha512(...parts) {
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  const end = 128 * Math.ceil((size + 17) / 128);
  const padded = end <= sharedBlocks.length ? sharedBlocks.fill(0) : new Uint8Array(end);
  let at = 0;
  for (const part of parts) {
    padded.set(part, at);
    at += part.length;
  }
  padded[size] = 0x80;
  padded.set(u64(8 * size), end - 8);
  sharedState.set(INITIAL_STATE);
  for (at = 0; at < end;) {
    for (let i = 0; i < 32; i++, at += 4) {
      schedule[i] = padded[at] << 24 | padded[at + 1] << 16 | padded[at + 2] << 8 | padded[at + 3];
    }
    expandSchedule();
    compress(sharedState);
  }
  const digest = new Uint8Array(64);
  for (let i = 0; i < 64; i++) digest[i] = sharedState[i >> 2] >>> (24 - 8 * (i & 3));
  return digest;
}
