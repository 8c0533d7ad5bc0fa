import Ajv from 'ajv';
import { randomUUID } from 'node:crypto';
import { parse } from 'yaml';
import { hasReference, readReference } from '../../../../support/reference';
import { found, inUse, invalid, neverReady } from '../refusal';
import { now, page, type Cluster, type Routes } from './account';
import { installAwsNode, removeAwsNode, STOCK_CNI_VERSION } from './aws-node';
import { addPodIdentity } from './pod-identity';
import { checkedTags } from './tags';

const publishedCnis: string[] = [];

/** Newest first, and the last is the default. The default CNI is, on purpose, too old to copy timeouts to its ENIs. */
function versionsFor(minor: string): Record<string, string[]> {
  return {
    'vpc-cni': [
      ...publishedCnis,
      'v1.23.2-eksbuild.1',
      'v1.22.1-eksbuild.1',
      'v1.22.0-eksbuild.1',
      'v1.21.2-eksbuild.1',
      STOCK_CNI_VERSION,
    ],
    'kube-proxy': [`v${minor}.0-eksbuild.17`, `v${minor}.0-eksbuild.2`],
    coredns: ['v1.14.3-eksbuild.14', 'v1.13.2-eksbuild.1'],
    'aws-ebs-csi-driver': ['v1.60.0-eksbuild.1', 'v1.59.0-eksbuild.1'],
    'metrics-server': ['v0.8.1-eksbuild.2', 'v0.8.0-eksbuild.6'],
    'eks-pod-identity-agent': ['v1.4.0-eksbuild.3', 'v1.3.10-eksbuild.2'],
  };
}

const WITH_DEPLOYMENT = ['coredns', 'aws-ebs-csi-driver', 'metrics-server'];

// Without the reference data, only the rule that users meet most is left: settings are strings.
const cniSchema = hasReference
  ? JSON.parse(readReference('vpc-cni-addon.schema.json'))
  : { type: 'object', properties: { env: { type: 'object', additionalProperties: { type: 'string' } } } };
const validateCni = new Ajv({ allErrors: true, allowUnionTypes: true }).compile(cniSchema);

function checkedValues(addonName: string, text?: string) {
  let values;
  try {
    values = parse(text || '{}');
  } catch {
    throw invalid('ConfigurationValue provided in request is not in valid JSON or YAML format.');
  }
  if (addonName === 'vpc-cni' && !validateCni(values)) {
    const reasons = validateCni.errors!.map((e) => `$${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`);
    throw invalid(`ConfigurationValue provided in request is not supported: ${reasons.join('; ')}`);
  }
  return values;
}

function removeOwnedIdentities(cluster: Cluster, addon: any) {
  for (const [id, association] of cluster.podIdentities) {
    if (association.ownerArn === addon.addonArn) cluster.podIdentities.delete(id);
  }
}

/** Checks a create or an update, and only then carries it out. */
async function configure(cluster: Cluster, addon: any, body: any) {
  const api = cluster.requireActive();
  const offered = versionsFor(cluster.description.version)[addon.addonName];
  if (!offered) throw invalid(`Addon ${addon.addonName} specified is not supported.`);
  const addonVersion = body.addonVersion ?? addon.addonVersion ?? offered.at(-1);
  if (!offered.includes(addonVersion)) throw invalid(`Addon version specified is not supported: ${addonVersion}`);
  const configurationValues = body.configurationValues ?? addon.configurationValues;
  const values = checkedValues(addon.addonName, configurationValues);
  if (body.podIdentityAssociations?.length && !cluster.runs('eks-pod-identity-agent')) {
    throw neverReady(`${addon.addonName} would get no credentials: the Pod Identity agent is not installed.`);
  }

  if (body.podIdentityAssociations) {
    removeOwnedIdentities(cluster, addon);
    addon.podIdentityAssociations = [];
    for (const identity of body.podIdentityAssociations) {
      const association = await addPodIdentity(cluster, { ...identity, namespace: 'kube-system' }, addon.addonArn);
      addon.podIdentityAssociations.push(association.associationArn);
    }
  }
  if (addon.addonName === 'vpc-cni') await installAwsNode(api, cluster.region, addonVersion, values);
  const serviceAccountRoleArn = body.serviceAccountRoleArn ?? addon.serviceAccountRoleArn;
  Object.assign(addon, { addonVersion, configurationValues, serviceAccountRoleArn, modifiedAt: now() });
}

const addonOf = (cluster: Cluster, name: string) => found(cluster.addons.get(name), `addon named ${name}`);

export const addonRoutes: Routes = {
  // A test plays AWS publishing a new CNI.
  'POST /addons/vpc-cni': ({ body }) => ({ count: publishedCnis.unshift(body.version) }),

  'GET /addons/supported-versions': ({ query }) => {
    const clusterVersion = query.get('kubernetesVersion') ?? '1.36';
    const addons = Object.entries(versionsFor(clusterVersion))
      .filter(([name]) => name === (query.get('addonName') ?? name))
      .map(([addonName, versions]) => ({
        addonName,
        addonVersions: versions.map((addonVersion) => ({
          addonVersion,
          architecture: ['amd64', 'arm64'],
          compatibilities: [
            { clusterVersion, platformVersions: ['*'], defaultVersion: addonVersion === versions.at(-1) },
          ],
        })),
      }));
    return page('addons', addons, query);
  },

  'POST /clusters/*/addons': async ({ region, body }, name) => {
    const cluster = region.cluster(name);
    const { addonName } = body;
    if (cluster.addons.has(addonName)) throw inUse('Addon already exists.');
    if (cluster.selfManaged.has(addonName) && body.resolveConflicts !== 'OVERWRITE') {
      throw neverReady(`${addonName} conflicts with its self-managed installation: resolve conflicts with OVERWRITE.`);
    }
    if (WITH_DEPLOYMENT.includes(addonName) && !(await cluster.hasNode())) {
      throw neverReady(`${addonName} would stay DEGRADED: the cluster has no node.`);
    }
    const addon = {
      addonName,
      addonArn: region.arn(`addon/${name}/${addonName}/${randomUUID()}`),
      clusterName: name,
      status: 'ACTIVE',
      health: { issues: [] },
      tags: checkedTags(body.tags),
      createdAt: now(),
    };
    await configure(cluster, addon, body);
    cluster.addons.set(addonName, addon);
    cluster.selfManaged.delete(addonName);
    return { addon };
  },

  'GET /clusters/*/addons': ({ region, query }, name) => page('addons', [...region.cluster(name).addons.keys()], query),

  'GET /clusters/*/addons/*': ({ region }, name, addonName) => ({ addon: addonOf(region.cluster(name), addonName) }),

  'POST /clusters/*/addons/*/update': async ({ region, body }, name, addonName) => {
    const cluster = region.cluster(name);
    await configure(cluster, addonOf(cluster, addonName), body);
    return cluster.recordUpdate('AddonUpdate');
  },

  'DELETE /clusters/*/addons/*': async ({ region, query }, name, addonName) => {
    const cluster = region.cluster(name);
    const addon = addonOf(cluster, addonName);
    if (query.get('preserve') === 'true') cluster.selfManaged.add(addonName);
    else if (addonName === 'vpc-cni') await removeAwsNode(cluster.requireActive());
    removeOwnedIdentities(cluster, addon);
    cluster.addons.delete(addonName);
    return { addon: { ...addon, status: 'DELETING' } };
  },
};
