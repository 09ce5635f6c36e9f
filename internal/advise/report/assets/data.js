// @ts-check
// The page's data, as data.go writes it. The scripts are joined into one, so they share a scope.

/**
 * @typedef {{kind: string, detail?: string, by?: string, until?: string}} Provenance
 * @typedef {{policy: string, scope: string, origin: Provenance, level: number, powerful?: boolean}} Holding
 * @typedef {"deleted" | "recreated"} Death
 * @typedef {{level: number, confined?: boolean, powerful?: boolean, dead?: Death, type: string, username?: string,
 *   groups?: string[], origin: Provenance, policies?: Holding[], policiesHidden?: boolean}} Access
 * @typedef {{arn: string, name: string, place: string, standing: string, evidence: string, caveat: string, unread?: boolean}} Cluster
 * @typedef {{arn: string, name: string, permissionSet?: string}} Principal
 * @typedef {{time: string, kind: string, cluster: string, by: string, byName: string, summary: string,
 *   principals?: string[], before?: string, after?: string, details?: string[]}} Happening
 * @typedef {{kind: string, name: string, arn?: string}} Subject
 * @typedef {{door: string, route: string, scope: string, namespaces?: string[], can?: string[], unknown?: boolean,
 *   powerful?: boolean, condition?: string}} Way
 * @typedef {{levels: string[], standings: Record<string, string>, clusters: Cluster[], principals: Principal[],
 *   accesses: Access[], rows: [number, number, number, number][], subjects: Subject[], ways: Way[],
 *   paths: [number, number, number][], events: Happening[]}} Data
 */

/**
 * @typedef {{holding?: Holding, level?: string, powerful: boolean, origins: string[], text: string}} Part
 *   One of an entry's policies or, without a holding, the entry itself.
 * @typedef {{cluster: Cluster, principal: Principal, access: Access, read: number, parts: Part[], subject: Searchable}} Row
 * @typedef {{row: Row, parts: Part[]}} Match A row, with those of its parts that fit the filters.
 * @typedef {{cluster: Cluster, subject: Subject, ways: Way[]}} Holder A subject, with those of its ways that answer a question.
 */

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The origins of access that should not be there. */
const UNEXPLAINED = ["undeclared", "expired", "revoked"];

/** @type {Record<string, string>} */
const ORIGIN_NAMES = {
  aws: "AWS's own",
  expired: "expired, yet present",
  "not-recorded": "origin not recorded",
  revoked: "revoked, yet present",
  unexplained: "undeclared, expired or revoked",
};

/** @param {string} kind */
const originName = (kind) => ORIGIN_NAMES[kind] ?? kind;

/**
 * Reports whether all of a cluster's entries were compared with desired state.
 * @param {Cluster} cluster
 */
const isJudged = ({ standing }) => standing === "clean" || standing === "drift";

/** @param {string | number} time An RFC 3339 time, or Unix milliseconds. */
const when = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");

/**
 * @param {Access} access
 * @param {Holding} [holding]
 * @returns {Part}
 */
function partOf(access, holding) {
  const { kind, detail } = (holding ?? access).origin;
  // The entry itself has a level only if no policy gives it that level.
  const level = holding?.level ?? (access.policies?.some((p) => p.level === access.level) ? undefined : access.level);
  const words = [
    access.type, access.username, access.groups?.join(" "), access.dead && `dead ${access.dead}`,
    holding?.policy, holding?.scope, holding?.powerful && "powerful", kind, detail,
  ];
  return {
    holding,
    level: level === undefined ? undefined : data.levels[level],
    powerful: holding?.powerful ?? false,
    origins: UNEXPLAINED.includes(kind) ? [kind, "unexplained"] : [kind],
    text: words.filter(Boolean).join(" ").toLowerCase(),
  };
}

const accessParts = data.accesses.map((access) => [...(access.policies ?? []).map((holding) => partOf(access, holding)), partOf(access)]);

/** @type {Row[]} Every entry of the fleet, the most powerful first. */
const rows = data.rows.map(([c, p, a, read]) => {
  const [cluster, principal] = [data.clusters[c], data.principals[p]];
  const arns = [principal.arn.toLowerCase(), cluster.arn.toLowerCase()];
  const subject = { arns, text: `${arns.join(" ")} ${principal.name.toLowerCase()}` };
  return { cluster, principal, access: data.accesses[a], read: read * 1000, parts: accessParts[a], subject };
});

/**
 * Returns what a search looks at: whose entry it is and where, and some of its parts.
 * @param {Row} row
 * @param {Part[]} parts
 * @returns {Searchable}
 */
const searchableRow = ({ subject }, parts) => ({ arns: subject.arns, text: [subject.text, ...parts.map((part) => part.text)].join(" ") });
