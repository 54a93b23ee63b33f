.PHONY: media

media: install ## Make the GIFs and the plot under docs/images
	$(PYTHON) tools/make_media.py
	$(PARGYM) simulate --set width=80 --set height=80 --ticks 500 --plot docs/images/sea.png
