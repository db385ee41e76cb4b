// A draw's receipt: its attestation, its round and its picks, and then the list.
import {concat, fromHex, isWhole, need, readBigEndian, toHex, u64, utf8} from './bytes.mjs';
import {verifyProof} from './ell2.mjs';
import {readList} from './list.mjs';
import {beaconHash, beaconOf, verifyRoundOf} from './rounds.mjs';
import {sha512} from './sha512.mjs';

/**
 * @typedef {{round: number, list_hash: string, entrants: number, total_weight: number,
 *            winners: number, reserves: number, title: string, column: string,
 *            weight_column: string}} Plan
 * @typedef {{position: number, entrant: string, weight: number}} Picked
 * @typedef {{hash: Uint8Array, weight: number}} Branch
 * @typedef {{format: string, beacon: import('./rounds.mjs').Beacon, plan: Plan, plan_id: string,
 *            attestation: string, round: Required<import('./rounds.mjs').Round>, seed: string,
 *            picks: Picked[], branches: {hash: string, weight: number}[]}} Receipt
 */

/**
 * A field that nothing checks could say anything, so there may be none.
 * @param {unknown} object
 * @param {string} what
 * @param {string} names In alphabetical order.
 */
function needFields(object, what, names) {
  need(object && typeof object === 'object' && Object.keys(object).sort().join(' ') === names,
       `${what} has an unknown or a missing field`);
}

/** @type {(text: unknown) => boolean} Half a surrogate pair would be hashed as U+FFFD. */
const isText = (text) => typeof text === 'string' && !/\p{Surrogate}/u.test(text);

/** @param {Receipt} receipt */
function checkShape(receipt) {
  needFields(receipt, 'the receipt',
             'attestation beacon branches format picks plan plan_id round seed');
  need(receipt.format === 'qeep-draw-receipt-v1', 'the format is not qeep-draw-receipt-v1');
  needFields(receipt.beacon, 'the beacon', 'genesis_ms name period_ms public_key');
  needFields(receipt.plan, 'the plan',
             'column entrants list_hash reserves round title total_weight weight_column winners');
  needFields(receipt.round, 'the round', 'input output proof public_key randomness round time_ms');
  need(Array.isArray(receipt.picks) && Array.isArray(receipt.branches), 'the picks are malformed');
  for (const pick of receipt.picks) {
    needFields(pick, 'a pick', 'entrant position weight');
    need(isWhole(pick.position, 1) && isText(pick.entrant) && isWhole(pick.weight, 1),
         'a pick is malformed');
  }
  for (const branch of receipt.branches) {
    needFields(branch, 'a branch', 'hash weight');
    need(isWhole(branch.weight, 1), 'a branch is malformed');
  }
}

/** @param {Receipt} receipt */
function planInput({beacon, plan}) {
  const numbers = [plan.round, plan.entrants, plan.total_weight, plan.winners, plan.reserves];
  const texts = [plan.title, plan.column, plan.weight_column];
  need(numbers.every((number) => isWhole(number, 0)) &&
       texts.every((text) => isText(text) && utf8(text).length <= 200), 'the plan is malformed');
  return concat(utf8('qeep-beacon-v1-plan'), beaconHash(beacon),
                fromHex(plan.list_hash, 'the hash of the list', 32), ...numbers.map(u64),
                ...texts.map(utf8).flatMap((text) => [[text.length], text]));
}

const [LEAF, NODE, PICK] = ['qeep-draw-leaf', 'qeep-draw-node', 'qeep-draw-v1'].map(utf8);

/** @type {(entrant: import('./list.mjs').Entrant) => Branch} */
const leafOf = ({entrant, weight}) =>
  ({hash: sha512(LEAF, u64(weight), utf8(entrant)).slice(0, 32), weight});

/**
 * The tree over `count` entrants from `first` on. It descends until `known` gives a branch.
 * @param {number} first
 * @param {number} count
 * @param {(first: number, count: number) => Branch | null} known
 * @returns {Branch}
 */
function climb(first, count, known) {
  const branch = known(first, count);
  if (branch) return branch;
  const half = Math.floor(count / 2);
  const left = climb(first, half, known), right = climb(first + half, count - half, known);
  const hash = sha512(NODE, left.hash, u64(left.weight), right.hash, u64(right.weight));
  return {hash: hash.slice(0, 32), weight: left.weight + right.weight};
}

/** @type {(root: Branch, plan: Plan) => boolean} */
const isRootOf = (root, plan) =>
  toHex(root.hash) === plan.list_hash && root.weight === plan.total_weight;

/**
 * The list as far as the receipt proves it: each pick, and each branch between them as one row.
 * @param {Receipt} receipt
 */
function provenRows({plan, picks, branches}) {
  const sorted = [...picks].sort((a, b) => a.position - b.position);
  /** @type {{weight: number}[]} */
  const rows = [];
  let passed = 0;
  const root = climb(0, plan.entrants, (first, count) => {
    if (passed < sorted.length && sorted[passed].position <= first + count) {
      if (count > 1) return null;
      need(sorted[passed].position === first + 1, 'two picks have the same position');
      rows.push(sorted[passed]);
      return leafOf(sorted[passed++]);
    }
    const branch = branches[rows.length - passed];
    need(branch, 'the picks are not entrants of the planned list');
    rows.push(branch);
    return {hash: fromHex(branch.hash, 'a branch', 32), weight: branch.weight};
  });
  need(passed === picks.length && rows.length - passed === branches.length && isRootOf(root, plan),
       'the picks are not entrants of the planned list');
  return rows;
}

/**
 * The rule qeep-draw-v1, on a Fenwick tree. Returns indices, from 0.
 * @param {number[]} weights
 * @param {Uint8Array} seed
 * @param {number} count
 */
export function pickBySeed(weights, seed, count) {
  let size = 1;
  while (size < weights.length) size *= 2;
  const sums = new Float64Array(size + 1);
  /** @type {(index: number, change: number) => void} */
  const adjust = (index, change) => {
    for (let node = index + 1; node <= size; node += node & -node) sums[node] += change;
  };
  weights.forEach((weight, index) => adjust(index, weight));
  return Array.from({length: count}, (_, k) => {
    let ticket = Number(readBigEndian(sha512(PICK, seed, u64(k))) % BigInt(sums[size]));
    let index = 0;
    for (let step = size >> 1; step > 0; step >>= 1) {
      if (sums[index + step] > ticket) continue;
      index += step;
      ticket -= sums[index];
    }
    adjust(index, -weights[index]);
    return index;
  });
}

/** @type {<T>(what: string, check: () => T) => T} Leads the check's error with `what`. */
const about = (what, check) => {
  try {
    return check();
  } catch (error) {
    throw new Error(`${what}: ${/** @type {Error} */ (error).message}`);
  }
};

/**
 * Checks every field. That needs no list, and says nothing of who else was in it.
 * @param {Receipt} receipt
 * @param {import('./rounds.mjs').Info} [info] Without it, the receipt's key is taken on trust.
 */
export function verifyReceipt(receipt, info) {
  checkShape(receipt);
  const {beacon, plan, round, picks} = receipt;
  need(!info || toHex(beaconHash(beaconOf(info))) === toHex(beaconHash(beacon)),
       'the receipt belongs to another beacon');
  const input = planInput(receipt);
  about('the beacon did not attest this plan', () => verifyProof(
    {public_key: beacon.public_key, input: toHex(input), proof: receipt.attestation}));
  need(receipt.plan_id === toHex(sha512(input).slice(0, 32)), 'the id is not that of the plan');

  need(round.round === plan.round, 'the round is not the planned one');
  const output = about('the round is not the beacon\'s', () => verifyRoundOf(round, beacon));
  const seed = sha512(utf8('qeep-draw-seed-v1'), input, fromHex(output, 'the output'));
  need(receipt.seed === toHex(seed), 'the seed does not follow from the plan and the round');

  need(picks.length === plan.winners + plan.reserves, 'the number of picks is not the planned one');
  const rows = provenRows(receipt);
  pickBySeed(rows.map((row) => row.weight), seed, picks.length).forEach((index, k) =>
    need(rows[index] === picks[k], `pick ${k + 1} does not follow from the round`));
}

/**
 * Returns the entrants, if the file holds the list that the plan fixed.
 * @param {Plan} plan Of a receipt that has been verified.
 * @param {Uint8Array} bytes
 */
export function verifyList(plan, bytes) {
  const list = readList(bytes, plan);
  need(list.length === plan.entrants,
       `its number of entrants is ${list.length}, but the planned list has ${plan.entrants}`);
  const root = climb(0, list.length, (first, count) => count === 1 ? leafOf(list[first]) : null);
  need(isRootOf(root, plan), 'a name, a weight or the order differs from the planned list');
  return list;
}
