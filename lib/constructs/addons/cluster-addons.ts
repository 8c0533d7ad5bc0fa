import { Annotations } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { fields, map } from '../../plan/validation/schema-parts';
import { addonValues, EBS_ADDON, knownAddon } from '../../render/addons';
import { admitsPods } from '../../render/system-pods';
import { checkProps, problem, under, warnAtSynth } from '../checks';
import { adoptAddon } from '../cluster/adopt';
import type { AdoptOptions } from '../cluster/control-plane-options';
import { secondRoleProblems } from '../iam/pod-identity-role';
import { endpointServices, type VpcOptions } from '../network/sized-vpc';
import { isIsolated } from '../network/vpc-routes';
import {
  accountOf,
  Addon,
  addonFields,
  addonNameSchema,
  type AddonOptions,
  addonProblems,
  type AddonProps,
  type NamedAddon,
} from './addon';
import { CORE_ADDONS } from './eks-addon';

// A SizedCluster's `addons` may also name the four add-ons that every cluster has, as other tools' lists do.

export const clusterAddonsSchema = map(addonNameSchema, fields(addonFields));

/** Whether ControlPlane or VpcCni installs the add-on. */
export const isBuiltIn = (name: string): boolean => name === 'vpc-cni' || CORE_ADDONS.includes(name);

/** The paths are relative to the add-on's options. */
export function* clusterAddonProblems(name: string, options: AddonOptions, adopt?: AdoptOptions): Iterable<Problem> {
  if (!isBuiltIn(name)) return yield* addonProblems(adopted({ ...options, name }, adopt));
  yield* addonProblems({ ...options, name, identity: false });
  if (options.identity) yield problem(['identity'], 'This add-on takes no role of its own.', 'Remove it.');
  const { version, values } = name === 'vpc-cni' ? options : {};
  if (version) yield problem(['version'], "The plan depends on the CNI's version.", 'Move it to `cni.version`.');
  if (values) yield problem(['values'], "The plan sets most of the CNI's values.", 'Move them to `vpcCni.values`.');
}

/** An add-on that is adopted has its role already. */
const adopted = <T extends NamedAddon>(addon: T, adopt?: AdoptOptions): T =>
  adopt?.addons.includes(addon.name) ? { ...addon, identity: addon.identity ?? false } : addon;

const addedSchema = fields<{ name: string; options: AddonOptions }>({
  name: addonNameSchema,
  options: fields(addonFields),
});

/** Checks the arguments of `addAddon`. */
export function checkAddedAddon(
  scope: Construct,
  name: string,
  options: AddonOptions,
  part: Pick<AddonProps, 'cluster' | 'provider'>,
  adopt?: AdoptOptions,
): void {
  checkProps(scope, addedSchema, { name, options }, () => {
    if (isBuiltIn(name) || scope.node.tryFindChild(`addon-${name}`)) {
      return [problem(['name'], `The cluster has ${name} already.`, 'Give its options once, in the prop `addons`.')];
    }
    const addon = adopted({ ...options, name }, adopt);
    const account = accountOf(addon);
    const taken = account ? under(['identity'], secondRoleProblems(scope, { ...part, ...account })) : [];
    return under(['options'], [...addonProblems(addon), ...taken]);
  });
}

/** The props of a SizedCluster that its add-ons depend on. */
interface Surroundings {
  readonly vpc?: VpcOptions;
  readonly controlPlane?: { readonly adopt?: AdoptOptions };
  readonly autoscaler?: object | false;
}

/** Builds an add-on of a SizedCluster, and warns of what may keep it from working there. */
export function installAddon(
  cluster: Construct,
  props: AddonProps,
  { vpc, controlPlane, autoscaler }: Surroundings,
): Addon {
  const { name, plan, values } = props;
  const addon = new Addon(cluster, `addon-${name}`, adopted(props, controlPlane?.adopt));
  if (controlPlane?.adopt?.addons.includes(name)) {
    adoptAddon(addon.addon, plan.name, props);
    if (!values && Object.keys(addonValues(plan, name, props.tags)).length > 0) {
      const what = name === EBS_ADDON ? "the cluster's `tags` for its volumes" : 'the toleration of CriticalAddonsOnly';
      Annotations.of(addon).addWarning(
        `The adopted ${name} keeps the values that it has, so it does not get ${what}. ` +
          'Copy the configuration that `aws eks describe-addon` shows into its `values`, or give {} if there is none.',
      );
    }
  }
  const { service } = knownAddon(name);
  const endpoints = endpointServices(plan, vpc);
  if (service && isIsolated(vpc) && !endpoints.includes(service)) {
    Annotations.of(addon).addWarning(
      `${name} calls the AWS service ${service}, and the VPC has neither a route to the internet nor an endpoint for it. ` +
        `Set \`vpc.interfaceEndpoints: ${JSON.stringify([...endpoints, service])}\`.`,
    );
  }
  // `addNodeGroup` may yet add a group.
  warnAtSynth(addon, () => noNodeWarning(props._latestPlan?.() ?? plan, props, autoscaler !== false));
  return addon;
}

function noNodeWarning(plan: ClusterPlan, { name, values }: NamedAddon, hasAutoscaler: boolean): string | undefined {
  const canHost = (group: NodeGroupPlan): boolean =>
    admitsPods(group, []) && (group.minNodes > 0 || group.kind === 'karpenter' || hasAutoscaler);
  if (knownAddon(name).tolerating || values || Object.values(plan.nodeGroups).some(canHost)) return undefined;
  return (
    `Every running node is tainted, and no autoscaler adds an untainted one, so ${name} may never start. ` +
    'Tolerate CriticalAddonsOnly in its `values`, or give an untainted group `minNodes`.'
  );
}
