// A beacon's rounds.
import {concat, fromHex, isWhole, littleEndian, need, toHex, u64, utf8} from './bytes.mjs';
import {verifyProof} from './ell2.mjs';
import {sha512} from './sha512.mjs';

/**
 * @typedef {{name: string, public_key: string, genesis_ms: number, period_ms: number}} Beacon
 * @typedef {Omit<Beacon, 'name'> & {metadata: {beaconID: string}}} Info From qeep beacon info.
 * @typedef {{round: number, public_key: string, input: string, proof: string, output: string,
 *            randomness?: string, time_ms?: number}} Round From qeep beacon get --json.
 */

/** @type {(info: Info) => Beacon} */
export const beaconOf = (info) => ({...info, name: info.metadata.beaconID});

/**
 * What ties a round or a plan to one key, name and schedule.
 * @param {Beacon} beacon
 */
export function beaconHash(beacon) {
  need(typeof beacon.name === 'string' && isWhole(beacon.genesis_ms, 0) &&
       isWhole(beacon.period_ms, 1), 'no beacon can have that name and schedule');
  const items = [utf8('qeep-tvrf-v1'), utf8('beacon'), fromHex(beacon.public_key, 'the key', 32),
                 littleEndian(beacon.genesis_ms, 32), littleEndian(beacon.period_ms, 32),
                 utf8(beacon.name)];
  return sha512([1], littleEndian(items.length, 4),
                ...items.flatMap((item) => [[0], littleEndian(item.length, 4), item])).slice(0, 32);
}

/**
 * Returns the output, in hex.
 * @param {Round} round
 * @param {Beacon} beacon
 */
export function verifyRoundOf(round, beacon) {
  need(round.public_key === beacon.public_key, 'the round is under another key');
  need(isWhole(round.round, 1), 'the round has no number');
  need(round.input === toHex(concat(utf8('qeep-beacon-v1'), beaconHash(beacon), u64(round.round))),
       `the input is not that of round ${round.round} of this beacon`);
  const due = beacon.genesis_ms + (round.round - 1) * beacon.period_ms;
  need(round.time_ms === undefined || round.time_ms === due, 'the time is not that of the round');
  const output = verifyProof(round);
  need(round.randomness === undefined || round.randomness === output.slice(0, 64),
       'the randomness is not the start of the output');
  return output;
}

/**
 * Returns the output, in hex.
 * @param {Round} round
 * @param {Info} info Of the beacon that you trust.
 */
export function verifyRound(round, info) {
  need(info && info.metadata, 'give the info of the beacon that you trust');
  return verifyRoundOf(round, beaconOf(info));
}
