// @ts-check
// What a search finds.

/** @typedef {{text: string, arns: string[]}} Searchable Both are in lower case. */

/** The whole ARN of a role, user, root user, session or cluster. Anything shorter is an ordinary word. */
const WHOLE_ARN = /^arn:[a-z-]+:(?:(?:iam|sts)::\d{12}:(?:root|(?:role|user|assumed-role)\/\S*[^\s/])|eks:[a-z\d-]+:\d{12}:cluster\/\S+)$/;

/**
 * Returns a spelling that all ARNs of one principal share: a session's ARN lacks the path of its role.
 * @param {string} arn
 */
const identityOf = (arn) => arn
  .replace(/:sts::(\d+):assumed-role\/([^/]+).*/, ":iam::$1:role/$2")
  .replace(/:(role|user)\/.*\//, ":$1/");

/** The ARNs that have entries. A deleted role may have left an entry under another path than its successor's. */
const entryARNs = new Set(data.principals.map(({ arn }) => arn.toLowerCase()));

/**
 * @param {string} word
 * @returns {(searchable: Searchable) => boolean}
 */
function wordMatcher(word) {
  const arn = word.replace(/^["'`]|["'`],?$/g, "");
  if (!WHOLE_ARN.test(arn)) return ({ text }) => text.includes(word);
  const identity = identityOf(arn);
  /** @param {string} other */
  const isNamesake = (other) => entryARNs.has(arn) && entryARNs.has(other);
  return ({ arns }) => arns.some((other) => other === arn || (!isNamesake(other) && identityOf(other) === identity));
}

/**
 * Returns a test for what holds every word of a query. A whole ARN matches only what it names.
 * @param {string} query
 * @returns {(searchable: Searchable) => boolean}
 */
function matcher(query) {
  const tests = query.toLowerCase().split(/\s+/).filter(Boolean).map(wordMatcher);
  return (searchable) => tests.every((test) => test(searchable));
}

/**
 * Makes prose searchable, with the ARNs that it mentions.
 * @param {string} prose
 * @returns {Searchable}
 */
function searchableOf(prose) {
  const text = prose.toLowerCase();
  return { text, arns: text.match(/arn:\S*[^\s,.:;)"]/g) ?? [] };
}
