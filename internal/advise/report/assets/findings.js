// @ts-check
// The filter of the findings, which the template has drawn.

const findingCluster = byId("finding-cluster", HTMLSelectElement);
const findings = [...document.querySelectorAll("article")];

function filterFindings() {
  const arn = findingCluster.value;
  for (const finding of findings) finding.hidden = arn !== "" && finding.dataset.cluster !== arn;
  const shown = findings.filter((finding) => !finding.hidden).length;
  const cluster = data.clusters.find((c) => c.arn === arn);
  byId("finding-matches", HTMLElement).replaceChildren(
    `Findings: ${tally(shown, findings.length, [findingCluster])}. `,
    // No finding on a cluster that was not judged whole is no proof that there is none.
    el("span", "caveat", cluster && !isJudged(cluster) && cluster.standing !== "past" && `This cluster is ${data.standings[cluster.standing]}.`));
}

addClusterOptions(findingCluster);
