/// The sizes past which input is refused.
package enum Limits {
  package static let keyBytes: Int = 1024
  package static let documentBytes: Int = 64 << 20
}

extension StoreError {
  package static let documentTooLarge: StoreError = StoreError(
    .limitExceeded, "A document may have at most 64 MiB.", hint: "Split it into several records.")

}
