/// Names a version among all that a record ever had.
struct VersionName: Hashable, Sendable {
  let device: String
  let counter: Int64
}

/// One write or deletion of one record.
struct Version: Sendable {
  let device: String
  let counter: Int64
  /// Above that of every version that its writer knew of. Zero for what a store held before it synced.
  let rank: Int64
  /// Shown to whoever resolves a conflict. It decides nothing.
  let modified: Int64
  let isDeletion: Bool

  // Release 1 neither makes these three nor passes them on, so they are no part of a version's identity.
  /// The first version of the record that this one is an edit of. It tells that record from another with its key.
  var origin: VersionName?
  /// The version of the app's model that its content is in.
  var schema: Int?
  /// Set if a migration alone made it, of that version.
  var migratedFrom: VersionName?

  var id: VersionName { VersionName(device: device, counter: counter) }
  var name: String { "\(device)-\(counter)" }

  /// A deletion wins, so that nothing deleted comes back by itself; then the longer line of edits.
  func beats(_ other: Version) -> Bool {
    (isDeletion ? 1 : 0, rank, device, counter) > (
      other.isDeletion ? 1 : 0, other.rank, other.device, other.counter
    )
  }
}

extension Version: Equatable {
  static func == (left: Version, right: Version) -> Bool {
    (left.id, left.rank, left.modified, left.isDeletion) == (
      right.id, right.rank, right.modified, right.isDeletion
    )
  }
}

/// The highest counter seen of each device.
typealias VersionVector = [String: Int64]

extension VersionVector {
  func covers(_ version: VersionName) -> Bool { version.counter <= self[version.device] ?? 0 }

  /// What both have seen.
  func common(with other: VersionVector) -> VersionVector {
    reduce(into: [:]) { common, own in common[own.key] = other[own.key].map { Swift.min($0, own.value) } }
  }
}
