locals {
  # The collections of shared/catalog_sync/usecases/state/, and the Firestore adapter's chunks.
  lasting_collections  = ["attributions", "configs", "conflicts", "edges", "id_links", "leases", "marks", "origins", "records", "state", "waiting"]
  expiring_collections = ["changes", "chunks", "problems", "runs", "tickets"]

  # Queries use one of the other fields at a time (`first`, `second`, `tags`), which Firestore indexes by default.
  unindexed_fields = concat(
    setproduct(concat(local.lasting_collections, local.expiring_collections), ["body", "format"]),
    setproduct(local.expiring_collections, ["expires"]),
  )
}

# Named, because `(default)` may exist already, elsewhere or in Datastore mode.
resource "google_firestore_database" "store" {
  project                           = var.project_id
  name                              = var.name
  location_id                       = var.region
  type                              = "FIRESTORE_NATIVE"
  point_in_time_recovery_enablement = "POINT_IN_TIME_RECOVERY_ENABLED"
  delete_protection_state           = var.deletion_protection ? "DELETE_PROTECTION_ENABLED" : "DELETE_PROTECTION_DISABLED"

  # By default a destroy would leave it behind without a word, for the next apply to collide with.
  deletion_policy = "DELETE"

  depends_on = [time_sleep.apis]
}

resource "google_firestore_field" "unindexed" {
  for_each = { for pair in local.unindexed_fields : join(".", pair) => pair }

  project    = var.project_id
  database   = google_firestore_database.store.name
  collection = each.value[0]
  field      = each.value[1]

  index_config {}

  dynamic "ttl_config" {
    for_each = each.value[1] == "expires" ? [true] : []
    content {}
  }
}
