import Formats

/// One write or deletion of one record.
struct Version: Equatable, Sendable {
  let device: String
  /// With the device, it names this version among all that the record ever had.
  let counter: Int64
  /// Above that of every version that its writer knew of. Zero for what a store held before it synced.
  let rank: Int64
  /// Shown to whoever resolves a conflict. It decides nothing.
  let modified: Int64
  let isDeletion: Bool

  var name: String { "\(device)-\(counter)" }

  /// A deletion wins, so that nothing deleted comes back by itself; then the longer line of edits.
  func beats(_ other: Version) -> Bool {
    (isDeletion ? 1 : 0, rank, device, counter) > (
      other.isDeletion ? 1 : 0, other.rank, other.device, other.counter
    )
  }
}

/// All that a device knows of one record's history: a version vector, and the versions that nothing has
/// replaced. Merging is commutative, associative and idempotent, which is why devices converge.
struct VersionSet: Equatable, Sendable {
  /// Far above what honest devices reach, and small enough for a page of the catalog.
  static let maximumBytes: Int = 64 << 10

  /// A set with more erasures replaces one with fewer outright, concurrent edits included.
  private(set) var erasures: Int64 = 0
  /// The highest counter seen of each device.
  private(set) var seen: [String: Int64] = [:]
  /// The winner first.
  private(set) var versions: [Version] = []

  var erased: VersionSet { VersionSet(erasures: erasures.next) }
  var withoutHistory: VersionSet { VersionSet(erasures: erasures) }
  var nextRank: Int64 { (versions.map(\.rank).max() ?? 0).next }

  /// Adds a version of this device's that replaces all but those that `isKept`, and returns it.
  @discardableResult
  mutating func add(
    by device: String, above floor: Int64, rank: Int64, modified: Int64, isDeletion: Bool,
    keeping isKept: (Version) -> Bool
  ) -> Version {
    let version = Version(
      device: device, counter: max(seen[device] ?? 0, floor).next, rank: rank, modified: modified,
      isDeletion: isDeletion)
    seen[device] = version.counter
    versions = (versions.filter(isKept) + [version]).sorted { $0.beats($1) }
    return version
  }

  /// A version stays unless the other side has seen it and no longer has it.
  func merging(_ other: VersionSet) -> VersionSet {
    guard erasures == other.erasures else { return erasures > other.erasures ? self : other }
    let mine = versions.filter { !other.hasSeen($0) || other.versions.contains($0) }
    return VersionSet(
      erasures: erasures, seen: seen.merging(other.seen, uniquingKeysWith: max),
      versions: (mine + other.versions.filter { !hasSeen($0) }).sorted { $0.beats($1) })
  }

  private func hasSeen(_ version: Version) -> Bool { version.counter <= seen[version.device] ?? 0 }
}

/// One spelling serves both the catalog and change sets.
extension VersionSet {
  var json: Bytes {
    let versions: [[RawJSON]] = versions.map {
      let parts: [any JSONWritable] = [$0.device, $0.counter, $0.rank, $0.modified, $0.isDeletion]
      return parts.map { RawJSON($0.jsonBytes) }
    }
    return (["erasures": erasures, "seen": seen, "versions": versions] as JSONFields).jsonBytes
  }

  init?(_ json: JSONValue) {
    guard json.withUnsafeBytes({ $0.count }) <= Self.maximumBytes, let erasures = json["erasures"]?.integer,
      erasures >= 0, let counters = json["seen"], let list = json["versions"]
    else { return nil }
    self.init(erasures: erasures)
    for (device, counter) in counters.members {
      guard device.utf8.count == 16, Bytes(hex: device)?.hex == device, let counter = counter.integer,
        counter > 0
      else { return nil }
      seen[device] = counter
    }
    for fields in list.elements.map(\.elements) {
      guard fields.count == 5, let device = fields[0].string, let counter = fields[1].integer, counter > 0,
        let rank = fields[2].integer, let modified = fields[3].integer, let isDeletion = fields[4].bool
      else { return nil }
      let version = Version(
        device: device, counter: counter, rank: rank, modified: modified, isDeletion: isDeletion)
      guard hasSeen(version), versions.last?.beats(version) ?? true,
        !versions.contains(where: { ($0.device, $0.counter) == (device, counter) })
      else { return nil }
      versions.append(version)
    }
  }
}

extension Int64 {
  /// Another device may have sent any number, so counting stops at the top.
  fileprivate var next: Int64 { self == .max ? self : self + 1 }
}
