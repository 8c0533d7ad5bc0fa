import { CreateSecurityGroupCommand, DeleteSecurityGroupCommand, DescribeSubnetsCommand } from '@aws-sdk/client-ec2';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { ACCOUNT_ID } from '../../account';
import { startApiServer } from '../kubernetes';
import { found, inUse, invalid, Refusal } from '../refusal';
import { finishRollouts } from '../rollout';
import { addAccessEntry, CLUSTER_ADMIN } from './access';
import { Cluster, now, page, type Account, type Region, type Routes } from './account';
import { installAwsNode } from './aws-node';
import { missedItsIdentity } from './pod-identity';
import { checkedTags } from './tags';

const VERSIONS = ['1.32', '1.33', '1.34', '1.35', '1.36', '1.37'];
const LOG_TYPES = ['api', 'audit', 'authenticator', 'controllerManager', 'scheduler'];

export async function describeSubnets(region: Region, SubnetIds: string[] = []) {
  if (SubnetIds.length === 0) throw invalid('Subnets are required.');
  const { Subnets } = await region.ec2.send(new DescribeSubnetsCommand({ SubnetIds })).catch((error) => {
    throw invalid(error.message);
  });
  return Subnets!;
}

async function controlPlaneSubnets(region: Region, ids: string[], ipFamily: string) {
  const subnets = await describeSubnets(region, ids);
  if (new Set(subnets.map((subnet) => subnet.VpcId)).size > 1) throw invalid('Subnets must belong to one VPC.');
  if (new Set(subnets.map((subnet) => subnet.AvailabilityZone)).size < 2) {
    throw invalid('Subnets must be in at least two different zones.');
  }
  for (const subnet of subnets) {
    if (subnet.AvailableIpAddressCount! < 6) throw invalid(`${subnet.SubnetId} has fewer than 6 free addresses.`);
    if (ipFamily === 'ipv6' && !subnet.Ipv6CidrBlockAssociationSet?.length) {
      throw invalid(`${subnet.SubnetId} has no IPv6 range.`);
    }
  }
  return subnets;
}

function logging(setups: any[] = [], before: string[] = []) {
  const listed = (enabled: boolean) =>
    setups.filter((setup) => !!setup.enabled === enabled).flatMap((s) => s.types ?? []);
  const on = [...before, ...listed(true)].filter((type) => !listed(false).includes(type));
  const clusterLogging = [true, false]
    .map((enabled) => ({ enabled, types: LOG_TYPES.filter((type) => on.includes(type) === enabled) }))
    .filter((setup) => setup.types.length > 0);
  return { clusterLogging };
}

function requireEndpoint(config: any) {
  if (!config.endpointPublicAccess && !config.endpointPrivateAccess) {
    throw invalid('The public and the private endpoint cannot both be off.');
  }
}

async function describeNew(region: Region, body: any) {
  const { name, version = '1.36', roleArn, kubernetesNetworkConfig: network = {} } = body;
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) throw invalid(`${name} is not a valid cluster name.`);
  if (region.clusters.has(name)) throw inUse(`Cluster already exists with name: ${name}`);
  if (!VERSIONS.includes(version)) throw invalid(`Unsupported Kubernetes version ${version}.`);
  await region.requireTrust(roleArn, 'eks.amazonaws.com');
  if (!(await region.role('ListAttachedRolePolicies', roleArn)).includes('/AmazonEKSClusterPolicy<')) {
    throw invalid(`${roleArn} lacks AmazonEKSClusterPolicy.`);
  }
  const { ipFamily = 'ipv4', serviceIpv4Cidr } = network;
  if (ipFamily === 'ipv6' && serviceIpv4Cidr) throw invalid('An IPv6 cluster takes no IPv4 service range.');
  const vpcConfig = { endpointPublicAccess: true, endpointPrivateAccess: false, ...body.resourcesVpcConfig };
  requireEndpoint(vpcConfig);
  const tags = checkedTags(body.tags);
  const [{ VpcId, CidrBlock }] = (await controlPlaneSubnets(region, vpcConfig.subnetIds, ipFamily)) as [any];

  const id = randomBytes(16).toString('hex').toUpperCase();
  const { GroupId } = await region.ec2.send(
    new CreateSecurityGroupCommand({
      VpcId,
      GroupName: `eks-cluster-sg-${name}-${id.slice(0, 8)}`,
      Description: 'Made by EKS',
      TagSpecifications: [
        { ResourceType: 'security-group', Tags: [{ Key: `kubernetes.io/cluster/${name}`, Value: 'owned' }] },
      ],
    }),
  );
  const serviceRange =
    ipFamily === 'ipv6'
      ? { serviceIpv6Cidr: 'fd30:1c53:5f8a::/108' }
      : { serviceIpv4Cidr: serviceIpv4Cidr ?? (CidrBlock.startsWith('10.') ? '172.20.0.0/16' : '10.100.0.0/16') };
  return {
    name,
    arn: region.arn(`cluster/${name}`),
    createdAt: now(),
    status: 'CREATING',
    version,
    platformVersion: 'eks.1',
    roleArn,
    tags,
    resourcesVpcConfig: {
      securityGroupIds: [],
      ...vpcConfig,
      publicAccessCidrs: vpcConfig.publicAccessCidrs ?? ['0.0.0.0/0'],
      vpcId: VpcId,
      clusterSecurityGroupId: GroupId,
    },
    kubernetesNetworkConfig: { ipFamily, ...serviceRange, elasticLoadBalancing: { enabled: false } },
    logging: logging(body.logging?.clusterLogging),
    identity: { oidc: { issuer: `https://oidc.eks.invalid/id/${id}` } },
    // EKS never tells whether the creator was made an administrator.
    accessConfig: { authenticationMode: body.accessConfig?.authenticationMode ?? 'CONFIG_MAP' },
    upgradePolicy: body.upgradePolicy ?? { supportType: 'EXTENDED' },
    encryptionConfig: body.encryptionConfig,
    zonalShiftConfig: body.zonalShiftConfig,
    deletionProtection: body.deletionProtection ?? false,
  };
}

async function activate(cluster: Cluster, { settings, faults }: Account) {
  const place = `${cluster.region.name}/${cluster.name}`;
  const api = await startApiServer({
    directory: join(settings.directory, 'clusters', place),
    etcd: settings.etcd,
    authenticator: `${settings.standIn}/authenticate/${place}`,
    manifests: settings.manifests,
  });
  if (cluster.selfManaged.has('vpc-cni')) await installAwsNode(api, cluster.region);
  const stopRollouts = finishRollouts(
    api,
    () => cluster.hasNode(),
    (deployment) =>
      Boolean(faults.find('Rollout', `Deployment/${deployment.metadata.name}`)) ||
      (!settings.instantPodIdentity && missedItsIdentity(cluster, deployment)),
  );
  if (cluster.description.status === 'FAILED') return (stopRollouts(), api.stop());
  cluster.running = { api, stop: () => (stopRollouts(), api.stop()) };
  Object.assign(cluster.description, {
    status: 'ACTIVE',
    endpoint: api.endpoint,
    certificateAuthority: { data: api.certificateAuthority },
  });
}

export const clusterRoutes: Routes = {
  'POST /clusters': async ({ account, region, body }) => {
    const cluster = new Cluster(region, await describeNew(region, body));
    region.clusters.set(cluster.name, cluster);
    if (body.bootstrapSelfManagedAddons !== false) {
      for (const addon of ['vpc-cni', 'kube-proxy', 'coredns']) cluster.selfManaged.add(addon);
    }
    if (body.accessConfig?.bootstrapClusterCreatorAdminPermissions !== false) {
      const principalArn = `arn:${region.partition}:iam::${ACCOUNT_ID}:user/deployer`;
      const policyArn = `arn:${region.partition}:eks::aws:cluster-access-policy/${CLUSTER_ADMIN}`;
      addAccessEntry(cluster, { principalArn });
      cluster.accessPolicies.get(principalArn)!.set(policyArn, { policyArn, accessScope: { type: 'cluster' } });
    }
    activate(cluster, account).catch((error) => {
      console.error(error);
      cluster.description.status = 'FAILED';
    });
    return { cluster: cluster.description };
  },

  'GET /clusters': ({ region, query }) => page('clusters', [...region.clusters.keys()], query),

  'GET /clusters/*': ({ region }, name) => ({ cluster: region.cluster(name).description }),

  'DELETE /clusters/*': async ({ region }, name) => {
    const cluster = region.cluster(name);
    const { description } = cluster;
    if (cluster.nodeGroups.size > 0) throw inUse('Cluster has nodegroups attached');
    if (description.deletionProtection) throw new Refusal('InvalidRequestException', 'Deletion protection is on.');
    const GroupId = description.resourcesVpcConfig.clusterSecurityGroupId;
    await region.ec2.send(new DeleteSecurityGroupCommand({ GroupId }));
    cluster.running?.stop();
    region.clusters.delete(name);
    return { cluster: { ...description, status: 'DELETING' } };
  },

  'POST /clusters/*/update-config': async ({ region, body }, name) => {
    const cluster = region.cluster(name);
    const { description } = cluster;
    const vpcConfig = { ...description.resourcesVpcConfig, ...body.resourcesVpcConfig };
    requireEndpoint(vpcConfig);
    if (body.resourcesVpcConfig?.subnetIds) {
      const zones = async (ids: string[]) => {
        const subnets = await controlPlaneSubnets(region, ids, description.kubernetesNetworkConfig.ipFamily);
        return [...new Set(subnets.map((subnet) => subnet.AvailabilityZone))].sort().join();
      };
      if ((await zones(vpcConfig.subnetIds)) !== (await zones(description.resourcesVpcConfig.subnetIds))) {
        throw invalid('The subnets must be in the same zones as those that the cluster was created with.');
      }
    }
    description.resourcesVpcConfig = vpcConfig;
    const enabled = description.logging.clusterLogging.find((setup: any) => setup.enabled)?.types;
    description.logging = logging(body.logging?.clusterLogging, enabled);
    for (const key of ['accessConfig', 'upgradePolicy', 'zonalShiftConfig', 'deletionProtection']) {
      description[key] = body[key] ?? description[key];
    }
    return cluster.recordUpdate('ConfigUpdate');
  },

  'POST /clusters/*/updates': ({ region, body }, name) => {
    const cluster = region.cluster(name);
    if (body.version !== VERSIONS[VERSIONS.indexOf(cluster.description.version) + 1]) {
      throw invalid(
        `Unsupported Kubernetes minor version update from ${cluster.description.version} to ${body.version}`,
      );
    }
    cluster.description.version = body.version;
    return cluster.recordUpdate('VersionUpdate');
  },

  'POST /clusters/*/encryption-config/associate': ({ region, body }, name) => {
    region.cluster(name).description.encryptionConfig = body.encryptionConfig;
    return region.cluster(name).recordUpdate('AssociateEncryptionConfig');
  },

  'GET /clusters/*/updates': ({ region, query }, name) =>
    page('updateIds', [...region.cluster(name).updates.keys()], query),

  'GET /clusters/*/updates/*': ({ region }, name, id) => ({
    update: found(region.cluster(name).updates.get(id), `update ${id}`),
  }),
};
