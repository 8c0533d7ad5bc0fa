// Runs the CNI's unmodified agent in real time, with the settings that the planner gives. The harness makes kubelet's
// and the CNI plugin's calls. It needs Linux, `unshare`, `ip`, `iptables`, about 8 GB of memory and 20 minutes.
//
// AWS_K8S_AGENT is the path of a build of cmd/aws-k8s-agent, from aws/amazon-vpc-cni-k8s. When the planner picks new
// targets, also set RECORD_CNI_VERSION=v1.23.1 to record the nodes that have no trace, and then run `npm run format`.
// A fresh run is random, and can miss the tolerance in one or two figures by chance.
import { writeFileSync } from 'node:fs';
import { upstreamTest } from '../upstream-test';
import { CALIBRATION, FIGURES } from './cases';
import { expectAsPlanned } from './checks';
import { sleep } from './kubelet';
import { measure } from './measure';
import { nodesOf } from './setup';
import { readRecording, type Recording, recordingPath, type Trace } from './trace';

const METHOD =
  'The unmodified aws-k8s-agent in real time, one network namespace a node, against the stand-ins of test/upstream/aws-node. ' +
  'These assume that assigning IPs takes 0.5 s and a new ENI 6 s. Pods land 10 s after the agent begins to serve, and ' +
  'a refused one retries after 10 to 15 s. Nothing ran on AWS.';

/** With this, only the nodes that have no trace of that version run, and their traces are added. */
const agent = process.env.RECORD_CNI_VERSION;

const recordings = Object.entries({ calibration: CALIBRATION, figures: FIGURES }).map(([file, cases]) => {
  const recorded = readRecording(file);
  return { file, nodes: nodesOf(cases, recorded.agent === agent ? recorded.traces : []) };
});
const unmeasured = recordings.flatMap(({ nodes }) => nodes.filter(({ trace }) => !trace));

let runs: Promise<Trace>[] | undefined;

/** A node needs little CPU once it has started, so the first test starts them all, a few seconds apart. */
const startAll = (binary: string) =>
  unmeasured.map((node, index) => {
    const run = sleep(3 * index).then(async () => (node.trace = await measure(binary, node.setup)));
    // The node's own test reports a failure, however much later it begins.
    run.catch(() => {});
    return run;
  });

unmeasured.forEach(({ names }, index) => {
  const body = async (binary: string) => expectAsPlanned(await (runs ??= startAll(binary))[index]!);
  upstreamTest('AWS_K8S_AGENT', `the real aws-node does as planned and simulated on "${names[0]}"`, body, 25);
});

if (agent) {
  // A node that could not be measured is left out, so that the next run tries that one alone.
  test('the traces are recorded', async () => {
    await Promise.allSettled((runs ??= startAll(process.env.AWS_K8S_AGENT!)));
    for (const { file, nodes } of recordings) {
      const traces = nodes.flatMap(({ names, trace }) => (trace ? [{ ...trace, names }] : []));
      const recording: Recording = { format: 1, agent, method: METHOD, traces };
      writeFileSync(recordingPath(file), JSON.stringify(recording));
    }
    expect(unmeasured.filter(({ trace }) => !trace).map(({ names }) => names)).toEqual([]);
  }, 1_800_000);
}
