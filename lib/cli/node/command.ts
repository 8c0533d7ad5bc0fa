import { type Command, Option } from 'commander';
import { catalogDate, catalogNote } from '../../catalog/lookup';
import type { CatalogOptions } from '../../catalog/types';
import { nodeCapacity, type NodeCapacity, type NodeFootprint, nodeFootprint } from '../../plan';
import { givenTargets, kubeReservedMemoryMiB } from '../../plan/formulas';
import type { NodeOs } from '../../plan/spec/cluster-spec';
import type { Context } from '../context';
import { resolveLoad } from './load';
import { formatTable, type TableData } from '../../report/table';
import { addNodeFlags, catalogOf, mapWithFlags, modeOf, type NodeFlags, parseNumber } from '../options';
import { NODE_OSES } from '../../plan/spec/choices';

interface Flags extends NodeFlags {
  readonly os: NodeOs;
  readonly pods?: number;
}

interface NodeAnswer extends NodeCapacity {
  readonly pods: number;
  readonly footprint: NodeFootprint;
}

export function registerNode(program: Command, context: Context): void {
  const command = program
    .command('node')
    .description('show max-pods and the IPs that one node holds')
    .argument('<type...>', 'instance types, such as m7i.large')
    .option('--pods <n>', 'pods that hold an IP (default: a full node)', parseNumber)
    .addOption(new Option('--os <os>', "the node's system").choices(NODE_OSES).default('al2023'));
  addNodeFlags(command).action((types: string[], flags: Flags) => {
    const catalog = catalogOf(flags);
    const names = types.flatMap((type) => type.toLowerCase().match(/[^\s,]+/g) ?? type);
    const answers = mapWithFlags(names, (name) => describeNode(name, flags, catalog));
    if (flags.json) context.printJson(answers);
    else context.print(formatTable(nodeTable(answers, flags, catalog), context.layout));
  });
}

function describeNode(name: string, flags: Flags, catalog: CatalogOptions): NodeAnswer {
  const options = { ...modeOf(flags), ...catalog, os: flags.os };
  const capacity = nodeCapacity(name, options);
  const { maxPods, pods } = resolveLoad(name, options, flags);
  const footprint = nodeFootprint(name, { ...options, ...givenTargets(flags), maxPods, pods });
  return { ...capacity, maxPods, kubeReservedMemoryMiB: kubeReservedMemoryMiB(maxPods), pods, footprint };
}

function nodeTable(answers: readonly NodeAnswer[], flags: Flags, catalog: CatalogOptions): TableData {
  const stranded = answers.flatMap(({ instanceType, footprint: { strandedPods } }) =>
    strandedPods ? ` On ${instanceType}, the pool stops short and ${strandedPods} of them get no IP.` : [],
  );
  const options = { ...modeOf(flags), ...catalog, os: flags.os };
  const raised = answers.flatMap(({ instanceType, maxPods }) =>
    !flags.maxPods && maxPods > nodeCapacity(instanceType, options).maxPods
      ? ` On ${instanceType}, that many pods need max-pods ${maxPods}, above the default.`
      : [],
  );
  const prefixes = flags.ipMode === 'prefix';
  const targets = givenTargets(flags) ? 'the given targets' : "AWS's default targets";
  return {
    columns: ['Type', 'Max pods', 'Network allows', 'Reserved MiB', 'Pods', 'ENIs', prefixes ? '/28s' : 'Pool', 'Held'],
    rows: answers.map(({ instanceType, maxPods, networkMaxPods, kubeReservedMemoryMiB, pods, footprint }) => [
      instanceType,
      maxPods,
      flags.ipMode === 'ipv6' ? 'any' : networkMaxPods,
      kubeReservedMemoryMiB,
      pods,
      footprint.enis,
      prefixes ? footprint.prefixes : footprint.poolAddresses,
      footprint.subnetAddresses,
    ]),
    note: `Held: the IPs that a node takes from the VPC for that many pods, with ${targets}.${raised.join('')}${stranded.join('')} ${catalogNote(catalogDate(catalog))}`,
  };
}
