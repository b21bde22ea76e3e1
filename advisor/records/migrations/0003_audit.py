from django.db import migrations, models


def keep_usernames(apps, schema_editor):
    names = apps.get_model("accounts", "User").objects.filter(pk=models.OuterRef("user")).values("username")
    apps.get_model("records", "AuditEntry").objects.exclude(user=None).update(username=models.Subquery(names))


class Migration(migrations.Migration):
    dependencies = [("records", "0002_advice")]

    operations = [
        migrations.RenameModel("Edit", "AuditEntry"),
        migrations.AddField("auditentry", "username", models.CharField(blank=True, max_length=254)),
        migrations.AddField("auditentry", "detail", models.CharField(blank=True, max_length=200)),
        migrations.AddField("auditentry", "students", models.TextField(blank=True)),
        migrations.AlterField("auditentry", "revision", models.BigIntegerField(db_index=True, default=0)),
        migrations.AlterField("auditentry", "table", models.CharField(blank=True, max_length=60)),
        migrations.AlterField("auditentry", "row", models.BigIntegerField(default=0)),
        migrations.RunPython(keep_usernames),
        migrations.RemoveField("auditentry", "user"),
    ]
