/// All that a device knows of one record's history: a version vector, and the versions that nothing has
/// replaced. Merging is commutative, associative and idempotent, which is why devices converge.
struct VersionSet: Equatable, Sendable {
  /// What the devices that erased a record knew of it.
  struct Erasure: Equatable, Sendable {
    var seen: VersionVector = [:]
    var devices: Set<String> = []
  }

  /// Far above what honest devices reach, and small enough for a page of the catalog.
  static let maximumBytes: Int = 64 << 10
  /// Of a key that was erased more often, the oldest erasures count as having known nothing.
  private static let erasuresRemembered: Int64 = 64

  /// A set with more erasures replaces one with fewer. What an erasure did not know is first set aside by
  /// the device that holds it: see `Replica+Erasures.swift`.
  var erasures: Int64 = 0
  var seen: VersionVector = [:]
  /// The winner first.
  var versions: [Version] = []
  /// By the count of erasures before each. One that release 1 made or passed on has no entry.
  var pastErasures: [Int64: Erasure] = [:]

  /// With only a count to go by, each erasure is taken to have known nothing.
  static func afterUnknownErasures(_ count: Int64) -> VersionSet {
    let past = (max(count - erasuresRemembered, 0)..<count).map { ($0, Erasure()) }
    return VersionSet(erasures: count, pastErasures: Dictionary(uniqueKeysWithValues: past))
  }

  var withoutHistory: VersionSet { VersionSet(erasures: erasures, pastErasures: pastErasures) }
  var nextRank: Int64 { (versions.map(\.rank).max() ?? 0).next }
  var winner: Version? { versions.first }
  var versionsWithContent: [Version] { versions.filter { !$0.isDeletion } }

  func erased(by device: String) -> VersionSet {
    var past = pastErasures.filter { $0.key > erasures - Self.erasuresRemembered }
    past[erasures] = Erasure(seen: seen, devices: [device])
    return VersionSet(erasures: erasures.next, pastErasures: past)
  }

  /// The erasure by which this set is ahead of an older one. Nil if release 1 has dropped what it knew.
  func erasure(ending older: VersionSet) -> Erasure? {
    pastErasures[older.erasures] ?? (erasures - older.erasures > Self.erasuresRemembered ? Erasure() : nil)
  }

  /// Adds a version of this device's that replaces all but those that `isKept`, and returns it.
  @discardableResult
  mutating func add(
    by device: String, above floor: Int64, rank: Int64, modified: Int64, isDeletion: Bool,
    keeping isKept: (Version) -> Bool, describe: (inout Version) -> Void = { _ in }
  ) -> Version {
    var version = Version(
      device: device, counter: max(seen[device] ?? 0, floor).next, rank: rank, modified: modified,
      isDeletion: isDeletion)
    describe(&version)
    seen[device] = version.counter
    versions = (versions.filter(isKept) + [version]).sorted { $0.beats($1) }
    return version
  }

  /// A version stays unless the other side has seen it and no longer has it.
  func merging(_ other: VersionSet) -> VersionSet {
    var merged = erasures < other.erasures ? other : self
    merged.pastErasures = pastErasures.merging(other.pastErasures) {
      Erasure(seen: $0.seen.merging($1.seen, uniquingKeysWith: max), devices: $0.devices.union($1.devices))
    }.filter { $0.key >= merged.erasures - Self.erasuresRemembered }
    guard erasures == other.erasures else { return merged }
    let mine = versions.filter { !other.hasSeen($0) || other.versions.contains($0) }
    merged.seen = seen.merging(other.seen, uniquingKeysWith: max)
    merged.versions = (mine + other.versions.filter { !hasSeen($0) }).sorted { $0.beats($1) }
    return merged
  }

  /// As `merging`, but what only a migration made gives way where the other side has edited its source.
  func mergingMigrations(_ other: VersionSet) -> VersionSet {
    var merged = merging(other)
    guard erasures == other.erasures else { return merged }
    let remaining = merged.versions.filter { version in
      let rival = hasSeen(version) ? other : self
      guard let source = version.migratedFrom, !rival.hasSeen(version), rival.seen.covers(source) else {
        return true
      }
      return rival.versions.contains { $0.id == source }
        || rival.versions.allSatisfy { $0.migratedFrom == source }
    }
    if !remaining.isEmpty { merged.versions = remaining }
    return merged
  }

  func hasSeen(_ version: Version) -> Bool { seen.covers(version.id) }
}

extension Int64 {
  /// Another device may have sent any number, so counting stops at the top.
  fileprivate var next: Int64 { self == .max ? self : self + 1 }
}
