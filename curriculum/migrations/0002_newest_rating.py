from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("curriculum", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="newest_rating",
            field=models.BigIntegerField(default=0),
        ),
    ]
