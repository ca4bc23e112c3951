extension Replica {
  /// Finds where a conflict between two documents started and, if the share asks for it and they changed
  /// different fields, replaces both by their merger.
  func mergeFields(
    of set: inout VersionSet, old: VersionSet, change: Change, in share: Share,
    contents: inout [String: Bytes],
    ancestors: inout [Ancestor]
  ) throws {
    let isNew =
      !set.versions.contains { old.hasSeen($0) && change.set.hasSeen($0) }
      && set.versions.contains(where: old.hasSeen)
    let shared = old.seen.common(with: change.set.seen)
    // A conflict that the peer found first comes with its ancestor.
    var common =
      isNew
      ? ancestors.first { $0.seen == shared }
      : set.versions == change.set.versions ? change.ancestors.first(where: \.isCommon) : nil
    ancestors = ancestors.map { Ancestor(seen: $0.seen, content: $0.content) }
    guard change.address.kind == .record, set.versions.count > 1, common?.content.isPlainDocument == true
    else { return }
    common?.isCommon = true
    let documents = try set.versionsWithContent.map {
      (version: $0, content: try content(of: $0, at: change.address, given: contents))
    }
    var values: [Bytes] = []
    for (_, content) in documents where !values.contains(where: content.isSameValue) {
      values.append(content)
    }
    guard let common else { return }
    // Each side must have brought one value, or the ancestor is not that of the two.
    let sides = Dictionary(grouping: documents) { old.hasSeen($0.version) }.values
    guard
      !isNew || sides.allSatisfy({ side in side.allSatisfy { $0.content.isSameValue(as: side[0].content) } })
    else { return }
    guard details[share.name]?.mergesFields == true, values.count == 2, documents.count == set.versions.count,
      values.allSatisfy(\.isPlainDocument), set.versions.allSatisfy({ $0.schema ?? schema == schema }),
      let merger = FieldMerge.merge(values[0], values[1], from: common.content),
      merger.count <= Limits.documentBytes
    else { return ancestors.insert(common, at: 0) }
    // A third device may have seen either side, or have made the same merger.
    let parents =
      isNew
      ? sides.map {
        Ancestor(seen: old.hasSeen($0[0].version) ? old.seen : change.set.seen, content: $0[0].content)
      } : []
    ancestors = [Ancestor(seen: set.seen, content: merger)] + parents + ancestors
    let version = addVersion(to: &set, isDeletion: false, continuing: set.winner) { _ in false }
    contents[version.name] = merger
  }
}
