import Glibc

/// A group of Unix users.
package struct UnixGroup: Sendable {
  let id: gid_t

  /// Takes the group's name, or else its number.
  package init(_ name: String) throws {
    var entry = group()
    var found: UnsafeMutablePointer<group>?
    // The buffer has to hold the names of all the members.
    var buffer = [CChar](repeating: 0, count: 1 << 20)
    let isNamed = getgrnam_r(name, &entry, &buffer, buffer.count, &found) == 0 && found != nil
    // To `chown`, the highest number means "leave the group as it is".
    guard let id = isNamed ? entry.gr_gid : gid_t(name), id != .max else {
      throw StoreError(.invalidArgument, "There is no group \"\(name)\".", hint: "Check its name.")
    }
    self.id = id
  }
}
