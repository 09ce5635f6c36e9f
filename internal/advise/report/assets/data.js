// @ts-check
// The page's data, as data.go writes it. The scripts are joined into one, so they share a scope.

/**
 * @typedef {{kind: string, detail?: string, until?: string}} Provenance
 * @typedef {{policy: string, scope: string, origin: Provenance}} Holding
 * @typedef {{level: number, confined?: boolean, type: string, username?: string, groups?: string[],
 *   origin: Provenance, policies?: Holding[], policiesHidden?: boolean}} Access
 * @typedef {{arn: string, name: string, place: string, state: string, caveat: string}} Cluster
 * @typedef {{time: string, kind: string, cluster: string, by: string, summary: string,
 *   principals?: string[], before?: string, after?: string, details?: string[]}} Happening
 * @typedef {{levels: string[], clusters: Cluster[], principals: string[], accesses: Access[],
 *   rows: [number, number, number, number][], events: Happening[]}} Data
 * @typedef {{cluster: Cluster, principal: string, access: Access, read: number, origins: string[], text: string}} Row
 */

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The origins of access that should not be there. */
const UNEXPLAINED = ["undeclared", "expired", "revoked"];

/** @type {Record<string, string>} */
const ORIGIN_NAMES = {
  aws: "AWS's own",
  expired: "expired, yet present",
  revoked: "revoked, yet present",
  unexplained: "undeclared, expired or revoked",
};

/** @param {string} kind */
const originName = (kind) => ORIGIN_NAMES[kind] ?? kind;

/** @param {string} arn */
const nameOf = (arn) => arn.slice(arn.lastIndexOf("/") + 1);

/** @param {string | number} time An RFC 3339 time, or Unix milliseconds. */
const when = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");

const facets = data.accesses.map((access) => {
  const policies = access.policies ?? [];
  const origins = [access.origin, ...policies.map((p) => p.origin)];
  const kinds = origins.map((o) => o.kind);
  if (kinds.some((kind) => UNEXPLAINED.includes(kind))) kinds.push("unexplained");
  const words = [
    access.type, access.username, access.groups,
    policies.map((p) => [p.policy, p.scope]), origins.map((o) => [o.kind, o.detail]),
  ];
  return { kinds, text: words.flat(2).join(" ") };
});

/** @type {Row[]} Every entry of the fleet, admins first. */
const rows = data.rows.map(([c, p, a, read]) => ({
  cluster: data.clusters[c],
  principal: data.principals[p],
  access: data.accesses[a],
  read: read * 1000,
  origins: facets[a].kinds,
  text: `${data.principals[p]} ${data.clusters[c].arn} ${facets[a].text}`.toLowerCase(),
}));

/**
 * Returns a test for lower-case text that holds every word of a query.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}
