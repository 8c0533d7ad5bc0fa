import { isMap } from '../../../plan/validation/schema-parts';
import { parseToml, tomlSyntaxError } from '../toml';
import {
  isMaxPodsKey,
  type Note,
  PLANNED_SETTINGS,
  replacesSetting,
  SETS_MAX_PODS,
  SETS_NODE_TAINTS,
  wordsOf,
} from './notes';
import { reviewScript } from './script';

const tableAt = (table: unknown, key: string): Record<string, unknown> =>
  isMap(table) && isMap(table[key]) ? table[key] : {};

/** The renderers explain text that is not TOML. */
export function reviewBottlerocket(entry: string): Note[] {
  if (tomlSyntaxError(entry)) return [];
  const settings = tableAt(parseToml(entry), 'settings');
  const kubernetes = tableAt(settings, 'kubernetes');
  // Both can call apiclient. A container's script is in base64.
  const commands = Object.values(tableAt(settings, 'bootstrap-commands'))
    .flatMap((entry) => (isMap(entry) ? [entry.commands].flat() : []))
    .map((command) => wordsOf(command).texts.join(' '));
  const scripts = ['bootstrap-containers', 'host-containers']
    .flatMap((key) => Object.values(tableAt(settings, key)))
    .flatMap((container) => (isMap(container) ? wordsOf(container['user-data']).texts : []))
    .map((encoded) => Buffer.from(encoded, 'base64').toString());
  return [
    ...(Object.keys(kubernetes).some(isMaxPodsKey) ? [SETS_MAX_PODS] : []),
    ...('node-taints' in kubernetes ? [SETS_NODE_TAINTS] : []),
    ...PLANNED_SETTINGS.filter(({ flag }) => flag in kubernetes).map((each) => replacesSetting(each.flag, each)),
    ...[...commands, ...scripts].flatMap(reviewScript),
  ];
}
