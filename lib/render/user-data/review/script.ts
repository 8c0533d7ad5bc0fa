import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { asFlag, asKey, WORD_START } from '../../../plan/spec/kubernetes-names';
import { isMap } from '../../../plan/validation/schema-parts';
import { decoded, error, type Note, warning } from './notes';

// No parser can tell what a script will do, so this looks for the words that a script needs to change a setting.

/** A path into a map, such as `.memory` or `["memory.available"]`. Process ids change no figure of the plan. */
const MEMBERS = String.raw`(?!\.pid\b)(\.[\w/-]+|\.?\[[^\]\n]*\])*`;

/** These can change a setting with no `:` or `=` after its name. */
const EDITORS = [
  String.raw`\bsed\s(.*\s)?(-\w*i|--in-place).*`,
  String.raw`\bperl\s+(-\w+\s+)*-[np]?i.*`,
  String.raw`\byq\s+(w|write)\s.*`,
  String.raw`\b(setpath|del)\([^)\n]*`,
  String.raw`\bAdd-Member\b.*`,
  String.raw`-replace\b(?=.*\b(Set-Content|Out-File)\b).*`,
];

const asEdit = (name: string): string => String.raw`(${EDITORS.join('|')})${WORD_START}${name}\b`;

const settingPattern = (flag: string, name: string, members = ''): RegExp =>
  new RegExp([asFlag(flag), asKey(name + members), asEdit(name)].join('|'), 'i');

const SETS_MAX_PODS = error(
  'It sets max-pods, which the subnets are sized for.',
  "Set the group's `maxPods` instead. If a script only reports it, give that echo, logger or grep a line of its own that writes to no file but a log.",
);

const setsUnplanned = (what: string, field: string): Note =>
  warning(
    `It sets ${what}, so the plan and the autoscaler would be wrong about the node.`,
    `Set the group's \`${field}\` instead.`,
  );

/** With `--dirs`, Bottlerocket moves only those folders, and kubelet's decides a node's storage. */
const MOVES_KUBELET_TO_LOCAL_DISKS =
  /\bsetup-local-disks\s.*\braid1?0\b|\bstrategy[\\"']*\s*[:=][\s\\"']*RAID1?0\b|\bephemeral-storage\s+bind\b(?!.*--dirs(?!.*kubelet))/;

/** A setting by its name in kubelet's file and by its flag, which is also Bottlerocket's name. `field` sets it safely. */
function planned(key: string, flag: string, field: string): [RegExp, Note] {
  return [settingPattern(flag, `(${key}|${flag})`, MEMBERS), setsUnplanned(flag, field)];
}

/** What the plan must know of. */
const SETTINGS: [RegExp, Note][] = [
  [settingPattern('max-pods', '(maxPods(Expression)?|max-pods)'), SETS_MAX_PODS],
  planned('registerWithTaints', 'register-with-taints', 'taints'),
  planned('nodeTaints', 'node-taints', 'taints'),
  planned('kubeReserved', 'kube-reserved', 'kubelet.kubeReserved'),
  planned('systemReserved', 'system-reserved', 'kubelet.systemReserved'),
  planned('reservedSystemCPUs', 'reserved-cpus', 'kubelet.systemReserved'),
  planned('evictionHard', 'eviction-hard', 'kubelet.evictionHard'),
  planned('podsPerCore', 'pods-per-core', 'kubelet.podsPerCore'),
  [MOVES_KUBELET_TO_LOCAL_DISKS, setsUnplanned('up the local disks', 'instanceStore')],
];

const settingsIn = (code: string): Note[] => SETTINGS.flatMap(([pattern, note]) => (pattern.test(code) ? note : []));

/** For a parsed map of kubelet's settings, whose keys are read as a script would write them. */
export function reviewSettings(settings: Record<string, unknown>): Note[] {
  // Reservations and thresholds are merged with the AMI's, so one of process ids alone changes nothing.
  const isHarmless = (key: string, value: unknown): boolean =>
    /reserved|eviction/i.test(key) && isMap(value) && Object.keys(value).every((each) => each === 'pid');
  const keys = Object.keys(settings).filter((key) => !isHarmless(key, settings[key]));
  return keys.flatMap((key) => settingsIn(`${key.replaceAll('_', '-')}:`));
}

/** A label or a shell variable may have a setting's name. */
const OTHER_NAMES = /--node-labels=[^\s"']+|^\s*((export|local|readonly)\s+)?maxPods=/gim;

const STARTS_KUBELET = {
  linux: [
    /\bsystemctl\b(?=[^\n;|&]*\s(start|(reload-or-)?restart|--now)(?!\S))[^\n;|&]*\bkubelet\b/,
    /\bservice\s+kubelet\s+(re)?start/,
    /\bnodeadm\s+(-\S+\s+)*init\b/,
  ],
  windows: [
    /\b((Re)?start-Service|(sc|sc\.exe|net)\s+start)\b[^\n;|]*\bkubelet\b/i,
    /\bkubelet\b[^\n;]*\|\s*(Re)?start-Service\b/i,
    /\bGet-Service\b[^\n;|]*\bkubelet\b["']?\)\.Start\(/i,
    /\bSet-Service\b(?=[^\n;|]*-Status\s+["']?Running)[^\n;|]*\bkubelet\b/i,
    // A call of the bootstrap script, and not a command that reads or copies it.
    /(^|[&;{]|-File\s|\b(powershell|pwsh)(\.exe)?\s)[ \t]*(\.\s+)?("[^"\n]*|'[^'\n]*|[^\s="'(]*)Start-EKSBootstrap\.ps1/im,
    // AWS's own user data calls it through a variable, so only this parameter shows the call.
    /^(?=[^]*Start-EKSBootstrap)[^]*(\s-EKSClusterName\b|[\s{;]EKSClusterName\s*=)/i,
  ],
};

const CONTINUED_LINE = { linux: /\\\n/g, windows: /`\r?\n/g };

/** Drops `#` comments. A `#` inside quotes stays, as far as one line shows them. */
function withoutComments(script: string): string {
  const quotedOrComment = /"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(?<=^|\s)(#.*)/gm;
  return script.replace(quotedOrComment, (match, comment?: string) => (comment === undefined ? match : ''));
}

/** The text of each word that may be base64, in a script that decodes some. */
function decodedWords(code: string): string[] {
  if (!/\bbase64\s+(-\w*d|--decode)|FromBase64String/i.test(code)) return [];
  const words = code.match(/[A-Za-z0-9+/]{12,}(\n[A-Za-z0-9+/]+={0,2}$)*/gm) ?? [];
  return words.map(decoded);
}

export function reviewScript(script: string): Note[] {
  const code = withoutReadOnlyLines(withoutComments(script)).replace(OTHER_NAMES, '');
  return [...settingsIn(code), ...decodedWords(code).flatMap(reviewScript)];
}

/** For a script that runs where the warm pool's gate cannot hold kubelet back. */
export function reviewUngatedScript(script: string, { os, warmPool }: NodeGroupPlan): Note[] {
  const system = os === 'windows' ? os : 'linux';
  const code = withoutComments(script).replace(CONTINUED_LINE[system], ' ');
  if (!warmPool || !STARTS_KUBELET[system].some((pattern) => pattern.test(code))) return [];
  const message = 'It starts kubelet, so an instance of the warm pool would join, take pods and then be stopped.';
  return [error(message, 'Leave that out: kubelet starts when the instance enters service.')];
}

// A script may well print or search for a setting's name. That changes nothing, as long as its output goes to a log.

const LOG = String.raw`["']?(/var/log/[\w./-]+|[\w./-]+\.log|/dev/(null|stdout|stderr|console|kmsg)|/etc/motd|\$\{?(\w*_)?LOG(_?FILE)?\}?)["']?(?![\w./-])`;
const TO_LOG = new RegExp(
  String.raw`[\d&]?>>?\s*(&\d|${LOG})|\|\s*(sudo\s+)?tee\s+(-a\s+)?${LOG}(?=\s*($|[;&|>]))`,
  'gm',
);

/** The usual way to log all of a script's output: `exec > >(tee /var/log/user-data.log | logger)`. */
const TO_LOG_PROCESS = new RegExp(String.raw`&?>\s*>\((tee\s+(-a\s+)?${LOG}|logger\b)[^)\n]*\)`, 'g');

const QUOTED = /"(?:\\.|[^"\\])*"|'[^']*'/g;
const READS_OR_PRINTS =
  /^\s*((if|then|else|!|sudo)\s+)*(echo|printf|logger|e?grep|pgrep|ps|cat|journalctl|true|then|fi|Write-(Host|Output|Warning|Verbose))(\s|$)/;

/** `{ … } > file` and `exec > file` send the output of other lines to a file. */
const REDIRECTS_OTHER_LINES = /(^|;)\s*([})]|(done|fi|esac|exec)\b).*[>|]/m;

/** So do a `$(` that spans lines, and a function whose output is used. */
const CAPTURES_OTHER_LINES = /\$\(\s*$|^\s*(?:function\s+)?([\w-]+)\s*\(\)[^]*(\$\(\s*\1\b|^\s*\1\b.*[>|])/m;

const LOGGED_HERE_DOCUMENT = /^\s*cat\s*<<-?\s*["']?(\w+)["']?\s*\n[^]*?^\s*\1$/gm;

function isReadOnly(line: string): boolean {
  const bare = line.replace(QUOTED, 'text');
  return !/[<>"']/.test(bare) && bare.split(/\|\|?|&&|;/).every((command) => READS_OR_PRINTS.test(command));
}

/** In `echo "$(sed -i …)"`, the inner command runs whatever the outer one does with its output. */
function commandsInside(line: string): string[] {
  const commands = [...line.matchAll(/\$\(((?:[^()]|\([^()]*\))*)\)/g)].map(([, command = '']) => command);
  return commands.filter((command) => !isReadOnly(command));
}

/** The script, less the lines that only print or search. Whatever is in doubt stays. */
function withoutReadOnlyLines(script: string): string {
  const code = script.replaceAll('\\\n', ' ').replace(TO_LOG_PROCESS, '').replace(TO_LOG, '');
  if (REDIRECTS_OTHER_LINES.test(code) || CAPTURES_OTHER_LINES.test(code)) return script;
  return code
    .replace(LOGGED_HERE_DOCUMENT, '')
    .split('\n')
    .flatMap((line) => (isReadOnly(line) ? commandsInside(line) : line))
    .join('\n');
}
