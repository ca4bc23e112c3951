/// What a record was at an earlier point, which a conflict may turn out to have started from.
///
/// A device keeps ancestors from an edit until it has sent that, and they travel with it. One is used only if its
/// vector is exactly what the two sides have in common, since an older one could undo an edit.
struct Ancestor {
  let seen: VersionVector
  let content: Bytes
  /// Whether the record's present conflict started from it.
  var isCommon: Bool = false
}

extension [Ancestor] {
  /// The first ones that are different and fit into a change note.
  var json: Bytes {
    var (kept, room): ([Ancestor], Int) = ([], ChangeNote.maximumPayloadBytes)
    var list: [JSONFields] = []
    for ancestor in self where kept.count < 12 && !kept.contains(where: { $0.seen == ancestor.seen }) {
      var fields: JSONFields = ["seen": ancestor.seen, "common": ancestor.isCommon]
      fields.add("text") { json in ancestor.content.withUnsafeBytes { json.append(jsonString: $0) } }
      guard fields.byteCount + 4 <= room else { continue }
      room -= fields.byteCount + 2
      kept.append(ancestor)
      list.append(fields)
    }
    return list.jsonBytes
  }

  /// Whatever is malformed is left out, which costs only a merge.
  init(json: JSONValue?) {
    self = (json?.elements ?? []).compactMap { fields in
      guard let seen = fields["seen"].flatMap(VersionVector.init(json:)),
        let content = fields["text"]?.stringBytes,
        (try? JSON.validate(content)) != nil
      else { return nil }
      return Ancestor(seen: seen, content: content, isCommon: fields["common"]?.bool == true)
    }
  }
}
