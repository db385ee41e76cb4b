// The page of a draw. It builds all that it shows from the receipt, after checking it, so the
// markup holds no result that could be edited. Outside text only ever becomes a text node.
import {verifyList, verifyReceipt} from './receipt.mjs';

/** @typedef {import('./receipt.mjs').Receipt} PageReceipt */

const ROWS_AT_ONCE = 100;
const MOST_MATCHES = 20;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(id: string, heading: string, ...children: Node[]) => HTMLElement} */
const section = (id, heading, ...children) =>
  element('section', {id}, element('h2', {}, heading), ...children);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @type {(ms: number) => string} */
const timeText = (ms) => `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

/**
 * Spells out the characters that could hide or reorder a name.
 * @param {string} name
 */
function nameNode(name) {
  return element('bdi', {}, name.replace(/[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu,
    (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, '0')}`));
}

/** @type {(box: HTMLElement, isGood: boolean, headline: string, text: string) => HTMLElement} */
const announce = (box, isGood, headline, text) => {
  box.className = `verdict ${isGood ? 'good' : 'bad'}`;
  box.setAttribute('role', isGood ? 'status' : 'alert');
  box.replaceChildren(element('strong', {}, headline), element('p', {}, text));
  return box;
};

/** @type {(receipt: PageReceipt, row: import('./receipt.mjs').Picked) => string} */
const placeText = ({plan}, {position, weight}) => `Entrant no. ${position.toLocaleString('en')}` +
  (plan.weight_column ? `, weight ${weight.toLocaleString('en')}` : '');

/**
 * @param {PageReceipt} receipt
 * @param {string} heading
 * @param {import('./receipt.mjs').Picked[]} picks
 */
function picksSection(receipt, heading, picks) {
  const rows = element('ol', {});
  const more = element('button', {type: 'button'});
  more.onclick = () => showMore();
  const showMore = () => {
    for (const pick of picks.slice(rows.children.length, rows.children.length + ROWS_AT_ONCE)) {
      rows.append(element('li', {},
        element('span', {className: 'rank'}, String(rows.children.length + 1)),
        element('div', {}, nameNode(pick.entrant),
                element('small', {}, placeText(receipt, pick)))));
    }
    const left = picks.length - rows.children.length;
    more.textContent = `Show more (${left.toLocaleString('en')} left)`;
    if (left === 0) more.remove();
  };
  const made = section(heading.toLowerCase(), heading, rows, more);
  showMore();
  return made;
}

/** @type {(text: string) => string} So that "zoe" finds "Zoë". */
const folded = (text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().trim();

/**
 * @param {PageReceipt} receipt
 * @param {import('./list.mjs').Entrant[] | null} list
 * @param {string} query
 */
function matchesOf(receipt, list, query) {
  const wanted = folded(query);
  if (!wanted) return [];
  const all = list ? list.map((each, index) => ({...each, position: index + 1})) : receipt.picks;
  const found = all.filter((each) => folded(each.entrant).includes(wanted));
  if (found.length === 0) {
    return [element('p', {}, list ? 'No such name is in the list.' :
      'No such name was picked. Add the list to see whether it took part.')];
  }
  const exact = new Set(found.filter((each) => folded(each.entrant) === wanted));
  const rows = [...new Set([...exact, ...found])].slice(0, MOST_MATCHES).map((each) => {
    const k = receipt.picks.findIndex((pick) => pick.position === each.position);
    const reserve = k - receipt.plan.winners;
    const picked = reserve < 0 ? `Winner ${k + 1}` : `Reserve ${reserve + 1}`;
    return element('li', {}, element('div', {}, nameNode(each.entrant), element('small', {},
      `${k < 0 ? 'Took part, and was not picked' : picked}. ${placeText(receipt, each)}`)));
  });
  const rest = found.length - rows.length;
  return [element('ol', {}, ...rows),
          element('p', {className: 'soft'}, rest ? `And ${counted(rest, 'other')}.` : '')];
}

/** @param {PageReceipt} receipt */
function lookupSection(receipt) {
  /** @type {import('./list.mjs').Entrant[] | null} */
  let list = null;
  const verdict = element('div', {id: 'list-verdict'});
  const matches = element('div', {id: 'matches'});
  const query = element('input', {id: 'query', type: 'search', placeholder: 'Look up a name'});
  const chooser = element('input', {id: 'list', type: 'file'});
  const search = () => matches.replaceChildren(...matchesOf(receipt, list, query.value));
  /** @param {FileList | null} files */
  const load = async (files) => {
    if (!files || files.length === 0) return;
    try {
      if (files[0].size > 256 * 2 ** 20) throw new Error('the file is larger than 256 MiB');
      list = verifyList(receipt.plan, new Uint8Array(await files[0].arrayBuffer()));
      announce(verdict, true, '✓ This is the planned list',
               `All ${counted(list.length, 'name')} and their weights match the plan.`);
    } catch (error) {
      list = null;
      announce(verdict, false, '✗ This is not the planned list',
               `The draw was not made from this file: ${/** @type {Error} */ (error).message}.`);
    }
    search();
    verdict.scrollIntoView({block: 'nearest'});
  };
  query.setAttribute('aria-label', query.placeholder);
  matches.setAttribute('aria-live', 'polite');
  query.oninput = search;
  chooser.onchange = () => load(chooser.files);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    chooser.files = event.dataTransfer && event.dataTransfer.files;
    load(chooser.files);
  };
  const drop = element('label', {className: 'drop'},
    'Drop the published list here, or choose it. It stays on your device.', chooser);
  return section('lookup', 'Were you in the draw?', drop, verdict, query, matches);
}

/** @param {PageReceipt} receipt */
function trustSection({beacon}) {
  const items = [
    ['The beacon\'s key is ', element('code', {}, beacon.public_key), '. Compare it with the one ' +
     'that the beacon\'s members publish: anyone can make a valid page under a key of their own.'],
    ['Fewer than the beacon\'s threshold of members are corrupt or have a wrong clock. Then the ' +
     'plan was attested before anyone could know the round.'],
    ['The organiser made no second plan. Each member publishes every plan that it attested.'],
    ['The list holds the right people, with the right weights.'],
    ['This page\'s own code is honest. To avoid relying on that, save the receipt and run ',
     element('code', {}, 'qeep draw verify'), '.'],
  ];
  return section('trust', 'Taken on trust',
                 element('ul', {}, ...items.map((parts) => element('li', {}, ...parts))));
}

/**
 * @param {PageReceipt} receipt
 * @param {string} json
 */
function evidenceSection(receipt, json) {
  const {beacon, plan, round} = receipt;
  const rows = [
    ['Beacon', beacon.name], ['Round', `${plan.round}, due ${timeText(round.time_ms)}`],
    ['Plan', receipt.plan_id], ['Hash of the list', plan.list_hash],
    ['Attestation', receipt.attestation], ['Round\'s proof', round.proof],
    ['Round\'s output', round.output], ['Seed', receipt.seed],
  ].flatMap(([name, value]) =>
    [element('dt', {}, name), element('dd', {}, element('code', {}, value))]);
  const save = element('button', {type: 'button', id: 'save'}, 'Save the receipt');
  save.onclick = () => element('a', {
    href: URL.createObjectURL(new Blob([json], {type: 'application/json'})),
    download: 'receipt.json',
  }).click();
  return section('evidence', 'Evidence', element('dl', {}, ...rows), save);
}

/** @param {string} json */
function checkedPage(json) {
  /** @type {PageReceipt} */
  const receipt = JSON.parse(json);
  verifyReceipt(receipt);
  const {plan, picks} = receipt;
  document.title = plan.title || 'A draw';
  const weighed = plan.weight_column ?
    `, with a total weight of ${plan.total_weight.toLocaleString('en')}` : '';
  return [
    element('h1', {}, nameNode(plan.title || 'A draw')),
    element('p', {className: 'soft'}, `${counted(plan.winners, 'winner')} from ` +
      `${counted(plan.entrants, 'entrant')}${weighed}. Drawn ${timeText(receipt.round.time_ms)}.`),
    announce(element('div', {id: 'verdict'}), true, '✓ Checked in your browser',
             'The beacon attested the plan, the round is the beacon\'s, and every pick follows ' +
             'from the two. What is left to trust is listed below.'),
    picksSection(receipt, 'Winners', picks.slice(0, plan.winners)),
    ...plan.reserves ? [picksSection(receipt, 'Reserves', picks.slice(plan.winners))] : [],
    lookupSection(receipt), trustSection(receipt), evidenceSection(receipt, json),
  ];
}

function showDraw() {
  const main = element('main', {});
  try {
    const source = document.getElementById('receipt');
    main.append(...checkedPage(source && source.textContent || ''));
  } catch (error) {
    document.title = 'REFUSED: this draw fails verification';
    main.append(announce(element('div', {id: 'verdict'}), false, `✗ ${document.title}`,
      `The page was edited or damaged, so its result is not shown. What failed: ${
        /** @type {Error} */ (error).message}.`));
  }
  document.body.replaceChildren(main);
}

showDraw();
