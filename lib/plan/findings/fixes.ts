// A fix as data: the lines of the spec to change. Its text is written from those, so what is printed is what was tried.
import type { Finding } from '../cluster-plan';
import type { Group } from '../groups/resolve-groups';
import { fullNodePods } from '../node/max-pods';
import { scaledLimits } from '../placement/pool-limits';
import type { NodeGroupSpec } from '../spec/cluster-spec';
import { groupBy, maxOf } from '../util/arithmetic';
import { listLiteral } from '../util/format';

type Value = string | number | boolean | readonly unknown[] | Readonly<Record<string, number | string>>;

export interface Edit {
  readonly path: readonly string[];
  /** `undefined` removes the field. */
  readonly value: Value | undefined;
  /** Printed in place of the line, where the value only stands in for one that the user must choose. */
  readonly text?: string;
}

/** Edits that together clear a finding. */
export interface Fix {
  readonly edits: readonly Edit[];
  /** What the user should know before making them, as a clause. */
  readonly note?: string;
}

/** What a new max-pods or new ENIs mean for a cluster that is deployed. */
export const REPLACES_NODES = 'replaces running nodes';

/** Ways to make one kind of change, the best first. Only the first that works is printed. */
export type Choices = Iterable<Fix>;

/** A finding whose fixes are yet to be tried. Its `fix` has no number, and is printed if none of them can be. */
export interface DraftFinding extends Finding {
  /** A function, because working the numbers out can take many plans. */
  readonly fixes?: () => readonly Choices[];
  /** Printed after the fixes: further remedies that are no line of the spec. */
  readonly advice?: string;
  /** The fixes only write down what the plan has, so they need no trying. */
  readonly sure?: boolean;
}

export const withFixes = (finding: Finding, fixes: () => readonly Choices[], advice?: string): DraftFinding => ({
  ...finding,
  fixes,
  advice,
});

export const set = (path: string, value: Edit['value']): Edit => ({ path: path.split('.'), value });

export const setOnGroup = (group: Group, field: keyof NodeGroupSpec, value: Edit['value']): Edit => ({
  path: ['nodeGroups', group.name, field],
  value,
});

/** The edit that gives a group this many nodes, or `limits` in that proportion. */
export function resize(group: Group, nodes: number): Edit {
  if (!group.limits) return setOnGroup(group, 'maxNodes', nodes);
  const { cpu, memoryMiB, pods } = scaledLimits(group, nodes);
  const memory = memoryMiB && (memoryMiB < 2 ** 14 ? `${memoryMiB}Mi` : `${Math.floor(memoryMiB / 1024)}Gi`);
  return setOnGroup(group, 'limits', { ...(cpu && { cpu }), ...(memory && { memory }), ...(pods && { pods }) });
}

/** Spreads a group's expected pods over more nodes, so that each has `pods`. */
export const spreadPods = (group: Group, pods: number): Edit[] => [
  setOnGroup(group, 'expectedPods', pods),
  resize(group, Math.ceil((group.spec.maxNodes * group.expectedPods) / Math.max(1, pods))),
];

/** A lower max-pods, with more nodes if the expected pods no longer fit on each. */
export function lowerMaxPods(group: Group, maxPods: number): Edit[] {
  const full = maxOf(group.nodeTypes, (each) => fullNodePods(each.layout, Math.min(maxPods, each.maxPods)));
  return [
    setOnGroup(group, 'maxPods', maxPods),
    ...((group.spec.expectedPods ?? 0) > full ? spreadPods(group, full) : []),
  ];
}

export const fixOf = (...edits: Edit[]): Fix => ({ edits });

/** A copy of `input` with the edits made. Each object is copied once, however many groups the edits touch. */
export function applyEdits<T extends object>(input: T, edits: readonly Edit[]): T {
  const fields = new Map<string, unknown>(Object.entries(input));
  for (const [key, own] of groupBy(edits, ({ path: [first = ''] }) => first)) {
    const inner = own.map((edit) => ({ ...edit, path: edit.path.slice(1) }));
    const whole = inner.filter(({ path }) => path.length === 0).at(-1);
    const value = whole ? whole.value : applyEdits(fields.get(key) ?? {}, inner);
    if (value === undefined) fields.delete(key);
    else fields.set(key, value);
  }
  return Object.fromEntries(fields) as T;
}

/** As it is written in both YAML and TypeScript. */
function literal(value: Value): string {
  if (Array.isArray(value)) return listLiteral(value.map(String));
  if (typeof value !== 'object') return typeof value === 'string' ? `'${value}'` : String(value);
  const entries = Object.entries(value).map(([key, each]) => `'${key}': ${literal(each as Value)}`);
  return `{ ${entries.join(', ')} }`;
}

const listed = (items: readonly string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : items.join('');

function describeFix({ edits, note }: Fix): string {
  const lines = edits.filter(({ text }) => text === undefined);
  const removed = lines.filter(({ value }) => value === undefined).map(({ path }) => path.join('.'));
  const written = lines.flatMap(({ path, value }) =>
    value === undefined ? [] : `${path.join('.')}: ${literal(value)}`,
  );
  const parts = [
    ...edits.flatMap(({ text }) => text || []),
    ...(removed.length > 0 ? [`remove ${listed(removed)}`] : []),
    ...(written.length > 0 ? [`set ${listed(written)}`] : []),
  ];
  return parts.join(', and ') + (note ? `, ${note}` : '');
}

export const describeFixes = (fixes: readonly Fix[]): string =>
  `${fixes.map(describeFix).join('. Or ')}.`.replace(/^./, (first) => first.toUpperCase());
