// The beacon's page on a gateway. It shows a round only after checking it, and outside text only
// ever becomes a text node.
import {verifyReceipt} from '../../draw/web/receipt.mjs';
import {verifyRound} from '../../draw/web/rounds.mjs';

/** @typedef {import('../../draw/web/rounds.mjs').Info} PageInfo */
/** @typedef {{id: string, plan: import('../../draw/web/receipt.mjs').Plan}} ListedPlan */

const PLANS_SHOWN = 200;

/** @type {(id: string) => HTMLInputElement} */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(tag: string, ...children: (Node | string)[]) => HTMLElement} */
const tagged = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};

/** @param {string} path */
async function fetchText(path) {
  const reply = await fetch(path, {cache: 'no-cache'});
  if (!reply.ok) throw new Error((await reply.json()).message);
  return reply.text();
}

/** @returns {Promise<ListedPlan[]>} */
async function fetchPlans() {
  return (await fetchText('plans')).split('\n').filter(Boolean).map((line) => JSON.parse(line));
}

/**
 * Runs `check`, and shows what it returns or why it failed.
 * @param {string} id
 * @param {() => Promise<string>} check
 */
async function judge(id, check) {
  let [tone, headline, text] = ['good', '✓ Checked in your browser', ''];
  try {
    text = await check();
  } catch (error) {
    [tone, headline, text] = ['bad', '✗ Not verified', /** @type {Error} */ (error).message];
  }
  part(id).className = `verdict ${tone}`;
  part(id).replaceChildren(tagged('strong', headline), tagged('p', text));
}

/** @param {PageInfo} info */
async function showRound(info) {
  part('round').replaceChildren();
  const asked = part('number').value.trim().replace(/^0+(?=.)/, '') || 'latest';
  if (!/^([1-9]\d*|latest)$/.test(asked)) throw new Error('Enter a round number of 1 or more.');
  const round = JSON.parse(await fetchText(`public/${asked}`));
  const output = verifyRound(round, info);
  if (asked !== 'latest' && String(round.round) !== asked) {
    throw new Error('The gateway sent a different round than was asked for.');
  }
  const due = new Date(info.genesis_ms + (round.round - 1) * info.period_ms).toISOString();
  const rows = [['Number', String(round.round)], ['Due', due], ['Randomness', output.slice(0, 64)],
                ['Proof', round.proof]];
  part('round').append(
    ...rows.flatMap(([name, value]) => [tagged('dt', name), tagged('dd', tagged('code', value))]));
  return `Round ${round.round} has a valid proof under the beacon's key.`;
}

/** @param {PageInfo} info */
async function checkReceipt(info) {
  const [file] = Array.from(part('receipt').files || []);
  const receipt = JSON.parse(await file.text());
  verifyReceipt(receipt, info);
  const rivals = (await fetchPlans()).filter(({id, plan}) => id !== receipt.plan_id &&
    (plan.list_hash === receipt.plan.list_hash ||
     (plan.title !== '' && plan.title === receipt.plan.title)));
  if (rivals.length > 0) {
    throw new Error('The receipt is valid, but this member attested other plans ' +
                    `(${rivals.length}) for the same list or title. Ask the organiser why.`);
  }
  return 'This beacon attested the plan, and every pick follows from its round. This member ' +
    'lists no other plan for the same list or title.';
}

async function showBeacon() {
  /** @type {PageInfo} */
  const info = JSON.parse(await fetchText('info'));
  part('name').textContent = `The beacon “${info.metadata.beaconID}”`;
  part('key').textContent = info.public_key;
  part('choice').onsubmit = (event) => {
    event.preventDefault();
    judge('verdict', () => showRound(info));
  };
  part('receipt').onchange = () => judge('receipt-verdict', () => checkReceipt(info));
  for (const {id, plan} of (await fetchPlans()).slice(-PLANS_SHOWN).reverse()) {
    part('plans').append(tagged('li', tagged('div', tagged('bdi', plan.title || 'No title'),
      tagged('small', `${plan.winners} of ${plan.entrants}, in round ${plan.round}. Plan ${id}`))));
  }
  return showRound(info);
}

judge('verdict', showBeacon);
