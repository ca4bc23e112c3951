/// One spelling serves both the catalog and change sets. Release 1 passes over `notes` and `pastErasures`.
extension VersionSet {
  var json: Bytes {
    func list(_ parts: any JSONWritable...) -> [RawJSON] { parts.map { RawJSON($0.jsonBytes) } }
    var fields: JSONFields = [
      "erasures": erasures, "seen": seen,
      "versions": versions.map { list($0.device, $0.counter, $0.rank, $0.modified, $0.isDeletion) },
    ]
    let notes = versions.map { version in
      list(
        version.origin.map { list($0.device, $0.counter) }, version.schema,
        version.migratedFrom.map { list($0.device, $0.counter) })
    }
    if !notes.isEmpty { fields.add("notes", notes) }
    let past = pastErasures.sorted { $0.key < $1.key }.map {
      list($0.key, $0.value.seen, $0.value.devices.sorted())
    }
    if !past.isEmpty { fields.add("pastErasures", past) }
    return fields.jsonBytes
  }

  init?(_ json: JSONValue) {
    guard json.withUnsafeBytes({ $0.count }) <= Self.maximumBytes, let erasures = json["erasures"]?.integer,
      erasures >= 0, let seen = json["seen"].flatMap(VersionVector.init(json:)), let list = json["versions"]
    else { return nil }
    self.init(erasures: erasures, seen: seen)
    var notes = (json["notes"]?.elements ?? [])[...]
    for fields in list.elements.map(\.elements) {
      guard fields.count == 5, let device = fields[0].string, let counter = fields[1].integer, counter > 0,
        let rank = fields[2].integer, let modified = fields[3].integer, let isDeletion = fields[4].bool
      else { return nil }
      var version = Version(
        device: device, counter: counter, rank: rank, modified: modified, isDeletion: isDeletion)
      guard hasSeen(version), versions.last?.beats(version) ?? true,
        !versions.contains(where: { $0.id == version.id })
      else { return nil }
      if let note = notes.popFirst()?.elements, note.count >= 3 {
        (version.origin, version.migratedFrom) = (VersionName(note[0]), VersionName(note[2]))
        version.schema = note[1].integer.flatMap(Int.init(exactly:))
      }
      versions.append(version)
    }
    for fields in (json["pastErasures"]?.elements ?? []).map(\.elements) {
      guard fields.count >= 3, let before = fields[0].integer, (0..<erasures).contains(before),
        let seen = VersionVector(json: fields[1])
      else { return nil }
      pastErasures[before] = Erasure(seen: seen, devices: Set(fields[2].elements.compactMap(\.string)))
    }
  }
}

extension VersionVector {
  init?(json: JSONValue) {
    self = [:]
    for (device, counter) in json.members {
      guard device.utf8.count == 16, Bytes(hex: device)?.hex == device, let counter = counter.integer,
        counter > 0
      else { return nil }
      self[device] = counter
    }
  }
}

extension VersionName {
  fileprivate init?(_ json: JSONValue) {
    let parts = json.elements
    guard parts.count == 2, let device = parts[0].string, let counter = parts[1].integer else { return nil }
    self.init(device: device, counter: counter)
  }
}
