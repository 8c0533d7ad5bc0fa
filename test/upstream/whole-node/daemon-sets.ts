import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { STAND_IN_ENV } from '../aws-node/stand-in/server';
import type { LiveCluster } from '../cluster/live-cluster';

export const AWS_NODE = '/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node';

/** A container that answers on port 80, from the archive of images. */
export const WEB_SERVER = {
  name: 'web',
  image: 'docker.io/library/busybox:latest',
  imagePullPolicy: 'Never',
  command: ['httpd', '-f'],
};

/** What the ServiceAccount admission plugin would mount. The rig's API server runs without it. */
const TOKEN_VOLUME = {
  name: 'token',
  projected: { sources: [{ serviceAccountToken: { path: 'token' } }, { configMap: { name: 'authority' } }] },
};
const TOKEN_MOUNT = { name: 'token', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount' };

const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION } = process.env;

const objectsOf = (manifest: string): any[] =>
  parseAllDocuments(readFileSync(manifest, 'utf8')).map((document) => document.toJS());

function withEnv(container: any, env: Record<string, string> = {}) {
  const added = { ...env, ...STAND_IN_ENV, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION };
  // With this variable, the CNI plugin calls the network policy agent, which does not run here.
  const kept = container.env.filter(({ name }: any) => !(name in added) && name !== 'NETWORK_POLICY_ENFORCING_MODE');
  return {
    ...container,
    imagePullPolicy: 'Never',
    env: [...kept, ...Object.entries(added).map(([name, value]) => ({ name, value }))],
    volumeMounts: [...container.volumeMounts, TOKEN_MOUNT],
  };
}

/** Does as EKS would with the add-on's values: puts the CNI's own DaemonSet in the cluster, with their variables on top. */
export async function applyAddonValues(cluster: LiveCluster, manifest: string, values: any) {
  const daemonSet = objectsOf(manifest).find((object) => object?.kind === 'DaemonSet');
  const pod = daemonSet.spec.template.spec;
  pod.initContainers = [withEnv(pod.initContainers[0], values.init?.env)];
  pod.containers = [withEnv(pod.containers[0], values.env)];
  pod.volumes = [...pod.volumes.filter(({ name }: any) => name !== 'bpf-pin-path'), TOKEN_VOLUME];
  await cluster.api('PUT', AWS_NODE, daemonSet);
}

/** Installs aws-node's rights, and a pod in kube-proxy's place: max-pods counts on two pods that need no IP. */
export async function prepareDaemonSets(cluster: LiveCluster, manifest: string) {
  const labels = { app: 'kube-proxy' };
  const pod = { hostNetwork: true, tolerations: [{ operator: 'Exists' }], containers: [WEB_SERVER] };
  const inSystem = (name: string) => ({ name, namespace: 'kube-system' });
  const items = [
    ...objectsOf(manifest).filter((object) => /^(ServiceAccount|ClusterRole)/.test(object?.kind)),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: inSystem('authority'),
      data: { 'ca.crt': atob(cluster.kubeconfig.clusters[0].cluster['certificate-authority-data']) },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: inSystem('kube-proxy'),
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  ];
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await cluster.rig.kubectl(cluster.name, ['apply', '--server-side', '--force-conflicts', '-f', '-'], { input });
}
