import { Annotations, type ITerraformDependable } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { fields, map } from '../../plan/validation/schema-parts';
import { addonValues, EBS_ADDON, knownAddon } from '../../render/addons';
import { admitsPods } from '../../render/system-pods';
import { adoptAddon, type AdoptOptions } from '../cluster/adopt';
import { endpointServices, type VpcOptions } from '../network/sized-vpc';
import { isIsolated } from '../network/vpc-routes';
import { isCoreAddon } from './eks-addon';
import { checkProps, problemIf, under, warnAtSynth } from '../checks';
import {
  Addon,
  addonFields,
  addonNameSchema,
  addonProblems,
  type AddonOptions,
  type AddonProps,
  accountOf,
} from './addon';
import { secondRoleProblems } from '../iam/pod-identity-role';

// A SizedCluster's `addons` may also name the four add-ons that every cluster has, as other tools' lists do.

export type ClusterAddons = Readonly<Record<string, AddonOptions>>;

export const clusterAddonsSchema = map(addonNameSchema, fields(addonFields));

/** Whether ControlPlane or VpcCni installs the add-on. */
export const isBuiltIn = (name: string): boolean => name === 'vpc-cni' || isCoreAddon(name);

export function clusterAddonProblems(addons: ClusterAddons = {}, adopt?: AdoptOptions): Problem[] {
  return Object.entries(addons).flatMap(([name, options]) =>
    under(
      [name],
      [
        ...addonProblems(name, isBuiltIn(name) ? { ...options, identity: false } : adopted(name, options, adopt)),
        ...builtInProblems(name, options),
      ],
    ),
  );
}

/** An add-on that is adopted has its role already. */
const adopted = <T extends AddonOptions>(name: string, options: T, adopt?: AdoptOptions): T =>
  adopt?.addons.includes(name) ? { ...options, identity: options.identity ?? false } : options;

const addedSchema = fields<{ name: string; options: AddonOptions }>({
  name: addonNameSchema,
  options: fields(addonFields),
});

/** Checks the arguments of `addAddon`. */
export function checkAddedAddon(
  scope: Construct,
  name: string,
  options: AddonOptions,
  wiring: Pick<AddonProps, 'cluster' | 'provider'>,
  adopt?: AdoptOptions,
): void {
  checkProps(scope, addedSchema, { name, options }, () => {
    const own = adopted(name, options, adopt);
    const account = !scope.node.tryFindChild(`addon-${name}`) && accountOf({ ...own, name });
    return [
      ...problemIf(
        isBuiltIn(name),
        ['name'],
        `Every cluster has ${name} already.`,
        'Give its options in the prop `addons`.',
      ),
      ...problemIf(
        scope.node.tryFindChild(`addon-${name}`),
        ['name'],
        `The cluster has ${name} already.`,
        'Add it once.',
      ),
      ...under(['options'], addonProblems(name, own)),
      ...(account ? under(['options', 'identity'], secondRoleProblems(scope, { ...wiring, ...account })) : []),
    ];
  });
}

/** Builds an add-on of a SizedCluster. It waits for the autoscalers, since its pods may need a node from them. */
export function installAddon(
  cluster: Construct,
  props: AddonProps,
  autoscalers: readonly ITerraformDependable[],
  adopt?: AdoptOptions,
): Addon {
  const { name, plan } = props;
  const isPresent = adopt?.addons.includes(name);
  const dependsOn = [...(props.dependsOn ?? []), ...autoscalers];
  const addon = new Addon(cluster, `addon-${name}`, { ...adopted(name, props, adopt), dependsOn });
  if (!isPresent) return addon;

  adoptAddon(addon.addon, plan.name, props);
  const unapplied = addonValues(plan, name, props.tags);
  if (!props.values && Object.keys(unapplied).length > 0) {
    const what = name === EBS_ADDON ? "the cluster's `tags` for its volumes" : 'the toleration of CriticalAddonsOnly';
    Annotations.of(addon).addWarning(
      `The adopted ${name} keeps the values that it has, so it does not get ${what}. ` +
        'Copy the configuration that `aws eks describe-addon` shows into its `values`, or give {} if there is none.',
    );
  }
  return addon;
}

/**
 * Warns of an add-on whose pods no node would take. It looks at synth, since `addNodeGroup` may yet add a group.
 * @param hasAutoscaler Whether Cluster Autoscaler is installed.
 */
export function warnOfNoNode(
  addon: Addon,
  { name, values }: Pick<AddonProps, 'name' | 'values'>,
  currentPlan: () => ClusterPlan,
  hasAutoscaler: boolean,
): void {
  const { tolerating, needsNoToleration } = knownAddon(name);
  if (tolerating ?? needsNoToleration ?? values) return;
  const canHost = (group: NodeGroupPlan): boolean =>
    admitsPods(group, []) && (group.minNodes > 0 || group.kind === 'karpenter' || hasAutoscaler);
  const warning =
    `Every running node is tainted, and no autoscaler adds an untainted one, so ${name} may never start. ` +
    'Tolerate CriticalAddonsOnly in its `values`, or give an untainted group `minNodes`.';
  warnAtSynth(addon, () => (Object.values(currentPlan().nodeGroups).some(canHost) ? undefined : warning));
}

/** Warns of an add-on whose AWS service a VPC with no route to the internet cannot reach. */
export function warnOfMissingEndpoint(addon: Addon, name: string, plan: ClusterPlan, vpc?: VpcOptions): void {
  const { service } = knownAddon(name);
  const present = endpointServices(plan, vpc);
  if (!service || !isIsolated(vpc) || present.includes(service)) return;
  Annotations.of(addon).addWarning(
    `${name} calls the AWS service ${service}, and the VPC has neither a route to the internet nor an endpoint for it. ` +
      `Set \`vpc.interfaceEndpoints: ${JSON.stringify([...present, service])}\`.`,
  );
}

function builtInProblems(name: string, { version, values, identity }: AddonOptions): Problem[] {
  const isCni = name === 'vpc-cni';
  return [
    ...problemIf(isBuiltIn(name) && identity, ['identity'], 'This add-on takes no role of its own.', 'Remove it.'),
    ...problemIf(isCni && version, ['version'], "The plan depends on the CNI's version.", 'Move it to `cni.version`.'),
    ...problemIf(
      isCni && values,
      ['values'],
      "The plan sets most of the CNI's values.",
      'Move them to `vpcCni.values`.',
    ),
  ];
}
