import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiServer } from './kubernetes';

const MERGE = 'application/merge-patch+json';

/** Marks Deployments as rolled out, once there is a node and their service account exists, unless `crashes`. Returns its own stop. */
export function finishRollouts(api: ApiServer, hasNode: () => Promise<boolean>, crashes: (deployment: any) => boolean) {
  let running = true;
  void (async () => {
    for (; running; await sleep(1000)) {
      // An object may go, or the server stop, in the middle of a pass. The next pass sees what is left.
      const list = await api.send('GET', '/apis/apps/v1/deployments').catch(() => ({ items: [] }));
      const waiting = list.items.filter(
        (item: any) => item.status.observedGeneration !== item.metadata.generation && !crashes(item),
      );
      if (waiting.length === 0 || !(await hasNode().catch(() => false))) continue;
      await Promise.allSettled(waiting.map((deployment: any) => finish(api, deployment)));
    }
  })();
  return () => void (running = false);
}

async function finish(api: ApiServer, { metadata, spec }: any) {
  const { name, namespace, uid, generation } = metadata;
  const account = spec.template.spec.serviceAccountName;
  if (account && account !== 'default') {
    await api.send('GET', `/api/v1/namespaces/${namespace}/serviceaccounts/${account}`);
  }
  const apps = `/apis/apps/v1/namespaces/${namespace}`;
  const { replicas, selector, template } = spec;
  const ready = { replicas, readyReplicas: replicas, availableReplicas: replicas };

  // Helm looks at the ReplicaSet, and the Kubernetes provider at the Deployment.
  const setName = `${name}-${uid.slice(0, 5)}${generation}`;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name, uid, controller: true }];
  const set = await api.apply(`${apps}/replicasets/${setName}`, 'rig', {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { name: setName, labels: template.metadata.labels, ownerReferences },
    spec: { replicas, selector, template },
  });
  const setStatus = { ...ready, observedGeneration: set.metadata.generation };
  await api.send('PATCH', `${apps}/replicasets/${setName}/status`, { status: setStatus }, MERGE);
  const conditions = [
    { type: 'Available', status: 'True', reason: 'MinimumReplicasAvailable' },
    { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' },
  ];
  const status = { ...ready, updatedReplicas: replicas, observedGeneration: generation, conditions };
  await api.send('PATCH', `${apps}/deployments/${name}/status`, { status }, MERGE);
}
