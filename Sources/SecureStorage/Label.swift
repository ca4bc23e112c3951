/// The name that a person gives to a device or a key slot.
package enum Label {
  package static func checked(_ label: String) throws -> String {
    guard (1...256).contains(label.utf8.count), (try? RecordKey.normalized(label)) != nil else {
      throw StoreError(
        .invalidArgument, "A label has 1 to 256 bytes, and no control character.", hint: "Give another.")
    }
    return label
  }
}
