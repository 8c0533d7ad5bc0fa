import * as v from 'valibot';
import type { CatalogOptions } from '../../catalog/types';
import type { Finding } from '../../plan/cluster-plan';
import { addonDaemonSets } from '../../plan/formulas';
import { formatPath } from '../../plan/validation/problems';
import { notChecked, simplified } from '../findings';
import { cniWith, readChartValues } from '../inventory/cni-settings';
import {
  AuditInputError,
  type FoundCni,
  type FoundSubnet,
  type Inventory,
  selectCluster,
} from '../inventory/inventory';
import { at, list, mentions, parseDocuments, plainKey, record, text, texts, unique } from '../inventory/json-values';
import { autoModeNodes, fargatePods, ofNeighbour } from '../inventory/unknowns';
import { readGroups } from './groups';
import { controlPlaneSubnets, readNetwork } from './network';

export interface EksctlOptions extends CatalogOptions {
  /** The cluster's name, where the file holds several. */
  readonly select?: string;
  /** The subnets of a VPC that the file only names. */
  readonly subnets?: readonly FoundSubnet[];
}

/** The cluster that eksctl would build from the ClusterConfig documents of a file. */
export function readEksctl(configs: readonly unknown[], options: EksctlOptions = {}): Inventory {
  const config = choose(configs, options.select);
  const own = readCluster(config, options);
  // Only subnets that exist can be shared. Those that eksctl would make have the same names in every cluster.
  const ids = new Set(texts(own.subnets.map(({ id }) => id)));
  const neighbours = configs
    .filter((other) => other !== config && at(other, 'vpc'))
    .map((other) => readCluster(other, options))
    .filter(({ subnets, groups }) =>
      [...subnets.map(({ ref }) => ref), ...groups.flatMap((group) => group.subnets)].some((ref) => ids.has(ref)),
    );
  const subnets = [own, ...neighbours].flatMap((cluster) => cluster.subnets);
  return {
    ...own,
    subnets: subnets.filter(({ ref }, index) => subnets.findIndex((first) => first.ref === ref) === index),
    neighbours,
    uncounted: [...(own.uncounted ?? []), ...neighbours.flatMap((other) => ofNeighbour(other))],
  };
}

function readCluster(config: unknown, options: EksctlOptions): Inventory {
  checkConfig(config);
  const network = readNetwork(config, options.subnets ?? []);
  const profiles = list(at(config, 'fargateProfiles')).length;
  return {
    format: 'eksctl',
    name: nameOf(config),
    kubernetesVersion: text(at(config, 'metadata', 'version')),
    ipv6: String(at(config, 'kubernetesNetworkConfig', 'ipFamily')).toLowerCase() === 'ipv6',
    serviceCidr: text(at(config, 'kubernetesNetworkConfig', 'serviceIPv4CIDR')),
    controlPlaneSubnets: controlPlaneSubnets(config, network),
    subnets: network.subnets.filter(({ zone, cidr }) => zone && cidr),
    cni: readCni(config),
    groups: readGroups(config, network, options),
    karpenter: signOfKarpenter(config),
    hostNetworkDaemonSets: addonDaemonSets(texts(list(at(config, 'addons')).map((addon) => at(addon, 'name')))),
    uncounted: [
      ...(profiles > 0 ? [fargatePods('fargateProfiles', profiles)] : []),
      ...(at(config, 'autoModeConfig', 'enabled') === true ? [autoModeNodes('autoModeConfig')] : []),
    ],
    findings: network.isAssumed ? [assumedVpc(config, options.subnets)] : [],
  };
}

const nameOf = (config: unknown): string => text(at(config, 'metadata', 'name')) ?? 'cluster';

function choose(configs: readonly unknown[], select: string | undefined): unknown {
  const name = selectCluster(unique(configs.map(nameOf)), select);
  const [config, ...others] = configs.filter((each) => nameOf(each) === name);
  if (!config) throw new AuditInputError('It holds no ClusterConfig. `eksctl create cluster --dry-run` prints one.');
  if (others.length > 0)
    throw new AuditInputError(`It holds several ClusterConfigs named ${name}. Put their groups in one.`);
  return config;
}

/** Karpenter's own guide installs it with Helm, and has eksctl make only its tags, its identity and its nodes' role. */
function signOfKarpenter(config: unknown): Inventory['karpenter'] {
  if (at(config, 'karpenter')) return { source: 'karpenter' };
  const places = ['metadata.tags', 'iam', 'iamIdentityMappings', 'accessConfig', 'fargateProfiles'];
  const source = places.find((path) => mentions(at(config, ...path.split('.')), /karpenter/i));
  return source === undefined ? undefined : { source };
}

function assumedVpc(config: unknown, described: readonly FoundSubnet[] = []): Finding {
  const fix = 'If the cluster is in another VPC, name its subnets under vpc.subnets.';
  if (described.length === 0) return simplified('vpc', "It names no subnets, so eksctl's own VPC is counted.", fix);
  const message = `It names no subnets, and none in --subnets is tagged as made by eksctl for ${nameOf(config)}.`;
  return notChecked('vpc', message, `${fix} If eksctl is yet to make the VPC, leave out --subnets.`);
}

function readCni(config: unknown): FoundCni {
  const addon = list(at(config, 'addons')).find((each) => String(at(each, 'name')).toLowerCase() === 'vpc-cni');
  if (!addon && at(config, 'addonsConfig', 'disableDefaultAddons') === true) {
    const other = { name: 'A CNI that the file does not name', source: 'addonsConfig.disableDefaultAddons' };
    return { env: {}, podSubnets: [], other: { ...other, overlay: false } };
  }
  const [parsed] = parseDocuments(text(at(addon, 'configurationValues')) ?? '{}');
  if (parsed === undefined) {
    throw new AuditInputError("The vpc-cni add-on's configurationValues are neither JSON nor YAML. Correct them.");
  }
  const cni = cniWith([{ ...readChartValues(parsed), source: 'the configurationValues of the vpc-cni add-on' }]);
  return { ...cni, version: /^v?\d+\.\d+\.\d+(-eksbuild\.\d+)?$/.exec(String(at(addon, 'version')))?.[0] };
}

const textField = v.nullish(v.string('must be text'));
const switchField = v.nullish(v.boolean('must be true or false, without quotes'));
const anyField = v.optional(v.unknown());
const listOf = (item: v.GenericSchema): v.GenericSchema => v.nullish(v.array(item, 'must be a list'));

/** Other keys are passed over, unless they differ from one of these only in case or punctuation. */
function mapOf(entries: v.ObjectEntries): v.GenericSchema {
  const meantBy = (key: string): string | undefined =>
    Object.keys(entries).find((known) => known !== key && plainKey(known) === plainKey(key));
  const slipIn = (value: unknown): string | undefined => Object.keys(record(value)).find(meantBy);
  return v.nullish(
    v.pipe(
      v.unknown(),
      v.check((value) => record(value) === value, 'must be a map of keys and values'),
      v.check(
        (value) => slipIn(value) === undefined,
        ({ input }) => `has ${slipIn(input)}, which eksctl spells ${meantBy(slipIn(input) ?? '')}`,
      ),
      v.looseObject(entries),
    ),
  );
}

const groups = listOf(
  mapOf({
    ...{ minSize: anyField, desiredCapacity: anyField, maxSize: anyField, maxPodsPerNode: anyField },
    instanceType: textField,
    instanceTypes: listOf(textField),
    instancesDistribution: mapOf({ instanceTypes: listOf(textField) }),
    instanceSelector: mapOf({}),
    privateNetworking: switchField,
    efaEnabled: switchField,
    availabilityZones: listOf(textField),
    subnets: listOf(textField),
    preBootstrapCommands: listOf(textField),
    overrideBootstrapCommand: textField,
  }),
);

const configSchema = mapOf({
  kind: v.optional(v.literal('ClusterConfig', 'must be ClusterConfig')),
  nodeGroups: groups,
  managedNodeGroups: groups,
  availabilityZones: listOf(textField),
  vpc: mapOf({ id: textField, cidr: textField, subnets: mapOf({ public: mapOf({}), private: mapOf({}) }) }),
  addons: listOf(mapOf({ name: textField, configurationValues: textField })),
  fargateProfiles: listOf(v.unknown()),
  autoModeConfig: mapOf({ enabled: switchField }),
});

/** Throws one error that lists each field which the audit counts by and cannot read. */
function checkConfig(config: unknown): void {
  const { issues = [] } = v.safeParse(configSchema, config, { abortPipeEarly: true });
  const problems = issues.map(({ path = [], message }) => {
    const keys = path.map(({ key }) => (typeof key === 'number' ? key : String(key)));
    return `${keys.length > 0 ? formatPath(keys) : 'It'} ${message}.`;
  });
  if (problems.length > 0) throw new AuditInputError(problems.join(' '));
}
