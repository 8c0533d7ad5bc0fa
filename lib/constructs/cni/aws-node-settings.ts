import { ConfigMapV1Data } from '@cdktf/provider-kubernetes/lib/config-map-v1-data';
import { Env } from '@cdktf/provider-kubernetes/lib/env';
import { Manifest } from '@cdktf/provider-kubernetes/lib/manifest';
import type { TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import { POD_ENI_INIT_ENV, POOL_DEFAULTS, windowsConfigMap } from '../../render/cni-values';
import { providerSchema } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { mapValues } from '../keyed';
import { podSubnetIds } from '../network/subnet-check';
import { literal } from '../terraform/escape';
import { type SubnetProps, wiring } from '../wiring';
import {
  CONTAINER,
  copiesTimeouts,
  DAEMON_SET,
  leavesTargetsToNodes,
  runningAwsNode,
  statesModes,
  targetsOfNodes,
} from './cni-addon';

export interface AwsNodeSettingsProps extends SubnetProps, Pick<CommonProps, 'dependsOn'> {
  /** A provider that reaches the cluster. */
  readonly kubernetesProvider: TerraformProvider;
}

const enter = entry<AwsNodeSettingsProps>(
  { ...wiring('plan', 'subnetIds'), kubernetesProvider: providerSchema('kubernetes') },
  { anyRegion: true },
);

/**
 * Puts the plan's settings on an aws-node that someone else installed. Terraform owns only the fields that it sets.
 * VpcCni makes one of these in `self-managed` mode.
 */
export class AwsNodeSettings extends Construct {
  /** The environment of the aws-node container. */
  readonly env: Env;
  /** The environment of its init container. With pod security groups only. */
  readonly initEnv?: Env;
  /** The ENIConfig of each pod subnet, by name. */
  readonly eniConfigs: Readonly<Record<string, Manifest>>;
  /** The keys of ConfigMap `amazon-vpc-cni`. With a Windows group only. */
  readonly windows?: ConfigMapV1Data;

  constructor(scope: Construct, id: string, props: AwsNodeSettingsProps) {
    super(scope, id);
    const { dependsOn = [] } = enter(this, props);
    const { plan, kubernetesProvider: provider } = props;
    const { cni } = plan;
    // An image known only by its digest passes.
    const version = `try(regex(":(v[0-9][^@/]*)", ${CONTAINER}.image)[0], "unknown")`;
    // Every apply of ours sets the cooldown. Where someone else did, VpcCni's check after the apply stops it.
    const isOurs = `contains(${CONTAINER}.env[*].name, "IP_COOLDOWN_PERIOD")`;
    const conditions = [
      ...statesModes(cni),
      ...leavesTargetsToNodes(cni, isOurs),
      ...(cni.version === undefined ? [copiesTimeouts(version)] : []),
    ];
    const present = runningAwsNode(this, 'Present', provider, conditions);
    this.eniConfigs = mapValues(podSubnetIds(this, props), (subnet, name) => {
      const kind = { apiVersion: 'crd.k8s.amazonaws.com/v1alpha1', kind: 'ENIConfig' };
      const manifest = { ...kind, metadata: { name }, spec: { subnet: literal(subnet) } };
      return new Manifest(this, `eni-config-${name}`, { manifest, provider, dependsOn });
    });

    // Each resource has its own field manager: a second apply under one name would drop the first one's fields.
    const patch = { ...DAEMON_SET, provider, force: true };
    if (cni.podSecurityGroups) {
      this.initEnv = new Env(this, 'InitEnv', {
        ...patch,
        initContainer: 'aws-vpc-cni-init',
        env: pairs(POD_ENI_INIT_ENV),
        fieldManager: 'eks-headroom-init',
        dependsOn: [...dependsOn, present],
      });
    }
    this.env = new Env(this, 'Env', {
      ...patch,
      container: 'aws-node',
      env: pairs({ ...POOL_DEFAULTS, ...cni.env }).filter(({ name }) => !targetsOfNodes(cni).includes(name)),
      fieldManager: 'eks-headroom',
      // Under custom networking, aws-node does not start without its ENIConfig.
      dependsOn: [...dependsOn, this.initEnv ?? present, ...Object.values(this.eniConfigs)],
    });
    if (cni.windows) {
      this.windows = new ConfigMapV1Data(this, 'Windows', {
        metadata: { name: 'amazon-vpc-cni', namespace: 'kube-system' },
        data: windowsConfigMap(cni.windows),
        fieldManager: 'eks-headroom',
        force: true,
        provider,
        dependsOn,
      });
    }
  }
}

function pairs(env: Readonly<Record<string, string>>): { name: string; value: string }[] {
  return Object.entries(env).map(([name, value]) => ({ name, value }));
}
