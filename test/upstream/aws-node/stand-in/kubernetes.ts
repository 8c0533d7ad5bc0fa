import type { ServerResponse } from 'node:http';
import type { NodeSetup } from '../trace';
import { ZONE } from './instance';

export const NODE_NAME = 'node';

const CNI_GROUP = { groupVersion: 'crd.k8s.amazonaws.com/v1alpha1', version: 'v1alpha1' };

/** The node, and the ENIConfigs that the add-on's chart makes of its values. */
function resourcesOf({ maxPods, eniConfig }: NodeSetup) {
  const node = {
    metadata: { name: NODE_NAME, labels: { 'topology.kubernetes.io/zone': ZONE } },
    status: { capacity: { pods: String(maxPods) } },
  };
  const eniConfigs = Object.entries<any>(eniConfig?.subnets ?? {}).map(([name, { id }]) => ({
    metadata: { name },
    spec: { subnet: id },
  }));
  return [
    { root: '/api/v1', name: 'nodes', kind: 'Node', items: [node] },
    { root: '/api/v1', name: 'pods', kind: 'Pod', items: [], namespaced: true },
    { root: `/apis/${CNI_GROUP.groupVersion}`, name: 'eniconfigs', kind: 'ENIConfig', items: eniConfigs },
  ];
}

/** As much of an API server as the agent's cache needs: discovery, and watches on which nothing ever changes. */
export function answerKubernetes(setup: NodeSetup, url: URL, response: ServerResponse): void {
  response.setHeader('content-type', 'application/json');
  const send = (body: object) => void response.end(JSON.stringify(body));
  const resources = resourcesOf(setup);
  const groupVersion = (root: string) => root.replace(/^\/apis?\//, '');

  if (url.pathname === '/version') return send({ gitVersion: 'v1.36.0' });
  if (url.pathname === '/api') return send({ versions: ['v1'] });
  if (url.pathname === '/apis') return send({ groups: [{ name: 'crd.k8s.amazonaws.com', versions: [CNI_GROUP] }] });
  const listed = resources.filter(({ root }) => root === url.pathname);
  if (listed.length > 0) {
    const described = listed.map(({ name, kind, namespaced }) => ({ name, kind, namespaced }));
    return send({ groupVersion: groupVersion(url.pathname), resources: described });
  }

  const watched = resources.find(({ root, name }) => `${root}/${name}` === url.pathname);
  if (!watched || !url.searchParams.has('watch')) throw new Error(`The stand-in for Kubernetes does not know ${url}.`);
  const type = { apiVersion: groupVersion(watched.root), kind: watched.kind };
  const event = (name: string, object: object) =>
    response.write(`${JSON.stringify({ type: name, object: { ...type, ...object } })}\n`);
  if (url.searchParams.has('sendInitialEvents')) for (const item of watched.items) event('ADDED', item);
  event('BOOKMARK', { metadata: { resourceVersion: '1', annotations: { 'k8s.io/initial-events-end': 'true' } } });
}
